"""The referee, the server and the command line."""
