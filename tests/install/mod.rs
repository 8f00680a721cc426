//! hookcell's entries in the agents' files, and the commands that check them.

mod doctor;
mod edits;
mod entries;
mod imports;
mod other_file_forms;
mod scan;
mod settings_files;
mod setup;
