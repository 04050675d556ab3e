//! The functions, lines and stacks that samples lie in, each kept once.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::Arc;

/// A function, inlined or not, or the code that stands in for one.
#[derive(Clone, Debug, Hash)]
pub struct Function {
    /// Its demangled name, or `module+0xSTART`, or a word in brackets.
    pub name: Arc<str>,
    /// The path of its module; none for generated code and for an MPI call.
    pub module: Option<Arc<str>>,
    /// Whether it is a standard library's or a runtime's, such as `memcpy` or `std::sort`, so that
    /// users can only change the calls of it.
    pub is_library: bool,
}

/// A function's source line, or all of its code that has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// The innermost inlined function.
    pub function: FunctionId,
    /// The source file.
    pub file: Option<Arc<str>>,
    /// The line there.
    pub line: Option<u32>,
}

/// A stack: a line, the stack from which its function was called, and whether it was inlined there.
type Link = (LineId, Option<StackId>, bool);

/// Values with the numbers that stand for them.
struct Numbered<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

/// A function's number in [`Code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);

/// A line's number in [`Code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId(u32);

/// A stack's number in [`Code`]. A stack is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StackId(u32);

/// All that was sampled. Index it by a [`FunctionId`] or a [`LineId`].
#[derive(Default)]
pub struct Code {
    functions: Vec<Function>,
    by_name: FxHashMap<(Arc<str>, Option<Arc<str>>), FunctionId>,
    lines: Numbered<Line>,
    stacks: Numbered<Link>,
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.functions, &self.lines.values, &self.stacks.values).hash(hasher);
    }
}

impl Index<FunctionId> for Code {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Index<LineId> for Code {
    type Output = Line;

    fn index(&self, id: LineId) -> &Line {
        &self.lines.values[id.0 as usize]
    }
}

impl Code {
    /// The function of a line.
    pub fn function(&self, line: LineId) -> &Function {
        &self[self[line].function]
    }

    /// The line that was running.
    pub fn innermost(&self, stack: StackId) -> LineId {
        self.stacks.values[stack.0 as usize].0
    }

    /// The stack without its innermost line.
    pub fn caller(&self, stack: StackId) -> Option<StackId> {
        self.stacks.values[stack.0 as usize].1
    }

    /// A stack's lines, innermost first, inlined frames included; none lies beyond `main`.
    pub fn frames(&self, stack: StackId) -> impl Iterator<Item = LineId> {
        let stacks = std::iter::successors(Some(stack), |&stack| self.caller(stack));
        stacks.map(|stack| self.innermost(stack))
    }

    /// The innermost line that is no library's: for time in `memcpy`, the line that called it.
    /// Failing that, the innermost of all.
    pub fn program_line(&self, stack: StackId) -> LineId {
        let own = self.frames(stack).find(|&line| !self.function(line).is_library);
        own.unwrap_or_else(|| self.innermost(stack))
    }

    /// The stack without the innermost frames that were inlined from a library, such as a vector's
    /// `operator[]`.
    pub fn without_inlined_library(&self, mut stack: StackId) -> StackId {
        while let (line, Some(caller), true) = self.stacks.values[stack.0 as usize]
            && self.function(line).is_library
        {
            stack = caller;
        }
        stack
    }

    /// The functions from the root, joined by `;`.
    pub fn joined(&self, stack: StackId) -> String {
        // Rust's array types hold the separator.
        let name = |line| self.function(line).name.replace(';', ",");
        let mut names = Vec::from_iter(self.frames(stack).map(name));
        names.reverse();
        names.join(";")
    }

    pub(crate) fn add_line(
        &mut self,
        function: Function,
        file: Option<Arc<str>>,
        line: Option<u32>,
    ) -> LineId {
        let name = (function.name.clone(), function.module.clone());
        let id = *self.by_name.entry(name).or_insert_with(|| {
            self.functions.push(function.clone());
            FunctionId(self.functions.len() as u32 - 1)
        });
        // Compilers give some of a function's own instructions the line of a header.
        self.functions[id.0 as usize].is_library &= function.is_library;
        LineId(self.lines.number(Line { function: id, file, line }))
    }

    pub(crate) fn add_stack(
        &mut self,
        caller: Option<StackId>,
        (line, is_inlined): (LineId, bool),
    ) -> StackId {
        StackId(self.stacks.number((line, caller, is_inlined)))
    }
}
