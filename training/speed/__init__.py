"""Times kerascomp beside its peers. Each module measures one group of rows."""
