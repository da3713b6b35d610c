"""A result in, a Plotly figure out, as a plain dictionary: `plotly.io.show` displays one."""
