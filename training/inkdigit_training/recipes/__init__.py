"""The recipes of the built-in models. Each module with a `RECIPE` is offered under its name."""
