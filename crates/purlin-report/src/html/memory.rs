//! The data of the section "Heap and I/O".

use super::Sources;
use serde_json::Value;

pub fn part(_run: &super::Run, _sources: &mut Sources) -> Value {
    Value::Null
}
