"""The dashboard: `streamlit run app.py`.

Streamlit imports this module once to get the ASGI application, and then runs it as `__main__` for each page run.
"""

import streamlit as st

from ndsviz.app import serving

if __name__ == "__main__":
    from ndsviz.app import navigation

    serving.prepare()
    navigation.current().run()
else:
    # `streamlit run` detects an ASGI application only by a literal `st.App(...)` assignment in this file.
    app = st.App(serving.SCRIPT_PATH, middleware=serving.MIDDLEWARE, lifespan=serving.open_browser_on_startup)
