"""One module for each released change of the schema, in order."""
