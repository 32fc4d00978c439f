mod choice;
mod cli;
mod guard_rails;
mod layouts;
mod linking;
mod parts;
