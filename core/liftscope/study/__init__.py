"""Tables, preparation steps and roles to a `Study`."""
