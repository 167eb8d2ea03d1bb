//! The attributes and derives, as users meet them.
