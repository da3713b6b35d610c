"""The dashboard: everything that draws with Streamlit."""
