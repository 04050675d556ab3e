//! Which inlined functions are still open in a handler. Clang's code calls no exit hook while an
//! exception passes, and a function that was inlined into the catching one has no frame whose
//! absence would show. But the code after the handler leaves exactly those that are still open.

use crate::arch::{Flow, flow_at};
use crate::guest::hash::{Map, hash_of};
use crate::guest::loader::{self, Object};
use crate::guest::on_spare_stack;
use crate::recorder::unwind::starts_function;
use crate::recorder::{Registry, unloads};
use alloc::collections::VecDeque;

const MAX_INSTRUCTIONS: usize = 100_000;

/// What a call of an import means for the path that makes it.
#[derive(Clone, Copy)]
enum Effect {
    Enters,
    Leaves,
    NeverReturns,
}

fn effect_of(name: &[u8]) -> Option<Effect> {
    const ENDS: &str = "_Unwind_Resume __cxa_throw __cxa_rethrow __cxa_call_unexpected \
        _ZSt9terminatev abort exit _exit _Exit pthread_exit __assert_fail __stack_chk_fail";
    let has = |part: &[u8]| name.windows(part.len()).any(|window| window == part);
    match name {
        b"__cyg_profile_func_enter" => Some(Effect::Enters),
        b"__cyg_profile_func_exit" => Some(Effect::Leaves),
        _ if ENDS.split(' ').any(|end| end.as_bytes() == name) => Some(Effect::NeverReturns),
        _ => (has(b"__throw_") || has(b"longjmp")).then_some(Effect::NeverReturns),
    }
}

/// How many functions are open in the machine frame whose handler goes on at `address`.
/// `None` if no way leads from there to a return.
pub fn open_functions(address: usize) -> Option<usize> {
    static KNOWN: Registry<((usize, u32), Option<usize>)> = Registry::new();
    let key = (address, unloads());
    let look =
        || on_spare_stack(|| loader::with_object_at(address, |object| count(object, address)));
    KNOWN.intern(hash_of(key), |known| known.0 == key, |_| (key, look().flatten().flatten()))?.1
}

/// Takes the way with the fewest calls, since any other function might never return either.
fn count(object: &Object, start: usize) -> Option<usize> {
    let effects: Map<usize, Effect> = object
        .imports()
        .filter_map(|import| Some((import.place, effect_of(import.name().to_bytes())?)))
        .collect();
    let effect = |import: Option<usize>| effects.get(&import?).copied();
    let (mut seen, mut ways) = (Map::default(), VecDeque::from([(start, 0isize)]));
    while let Some((address, left)) = ways.pop_front().filter(|_| seen.len() < MAX_INSTRUCTIONS) {
        if seen.insert(address, ()).is_some() {
            continue;
        }
        match flow_at(object, address) {
            // Only what follows a call that never returns runs on into the next function.
            Some(Flow::To([Some(next), _]) | Flow::Call { next, .. })
                if starts_function(object, next) => {}
            Some(Flow::To(targets)) => {
                targets.into_iter().flatten().for_each(|target| ways.push_front((target, left)))
            }
            Some(Flow::Call { import, next }) => match effect(import) {
                Some(Effect::Enters) => ways.push_back((next, left - 1)),
                Some(Effect::Leaves) => ways.push_front((next, left + 1)),
                Some(Effect::NeverReturns) => {}
                None => ways.push_back((next, left)),
            },
            Some(Flow::Return { import }) => match effect(import) {
                Some(Effect::Leaves) => return (left + 1).try_into().ok(),
                None => return left.try_into().ok(),
                _ => {}
            },
            None => {}
        }
    }
    None
}
