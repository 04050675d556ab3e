//! Random and oversized input. It is seeded and quick, and longer with `PURLIN_TEST_SOAK=ROUNDS`.

mod assembly;
mod instructions;
mod mutation;
mod readers;
mod run_directory;
mod settings;
mod translator;
