//! Setting an app up, and the owner's login.
