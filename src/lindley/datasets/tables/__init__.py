"""Tables: from a file or a data frame to columns, and from columns to examples."""
