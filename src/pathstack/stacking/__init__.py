"""The one loop: paths -> held-out predictions -> weights -> one `Stack` record."""
