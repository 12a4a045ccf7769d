"""The retrofitting methods. Each turns a `Task` into a `Fit`."""
