"""HTTP, the command line, the console and settings: joins the model to the store."""
