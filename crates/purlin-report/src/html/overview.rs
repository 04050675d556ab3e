//! The data of the section "Overview".

use super::Sources;
use serde_json::Value;

pub fn part(_run: &super::Run, _sources: &mut Sources) -> Value {
    Value::Null
}
