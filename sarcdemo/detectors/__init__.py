"""Every kind of model behind one interface, and the registry that turns a name into one."""
