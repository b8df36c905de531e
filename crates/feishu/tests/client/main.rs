//! The client against the simulator, fault by fault.

mod listen;
mod proxy;
mod rest;
mod support;
mod texts;
