"""The types of the API's replies, for records that other packages build as dictionaries."""
