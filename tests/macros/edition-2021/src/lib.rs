//! Only this package's test matters.
