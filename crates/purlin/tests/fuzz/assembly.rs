//! Random x86-64 programs for `fuzz/driver.c`. Each ends, reads no undefined flag, and leaves no
//! address behind, so its result depends on its first state alone.

use std::ops::Range;

use super::instructions::{ALL, ARITHMETIC, CF, CONDITIONS, FAMILIES, Family};
use crate::support::Random;

/// By size: 1, 2, 4 and 8 bytes.
const REGISTERS: [[&str; 4]; 15] = [
    ["al", "ax", "eax", "rax"],
    ["cl", "cx", "ecx", "rcx"],
    ["dl", "dx", "edx", "rdx"],
    ["sil", "si", "esi", "rsi"],
    ["dil", "di", "edi", "rdi"],
    ["r10b", "r10w", "r10d", "r10"],
    ["r11b", "r11w", "r11d", "r11"],
    ["bl", "bx", "ebx", "rbx"],
    ["bpl", "bp", "ebp", "rbp"],
    ["r8b", "r8w", "r8d", "r8"],
    ["r9b", "r9w", "r9d", "r9"],
    ["r12b", "r12w", "r12d", "r12"],
    ["r13b", "r13w", "r13d", "r13"],
    ["r14b", "r14w", "r14d", "r14"],
    ["r15b", "r15w", "r15d", "r15"],
];
const RCX: usize = 1;
/// No sequence names these.
const COUNTERS: Range<usize> = 7..15;
/// Indirect branches go through these two, so each target begins by overwriting them.
const LANDING: &str = "mov r10d, 10; mov r11d, 11";
const FUNCTIONS: usize = 4;

/// The assembly file of the programs with these seeds. Functions are named `program_SEED_N`.
pub fn file(seeds: Range<u64>) -> String {
    let mut text = String::from(".intel_syntax noprefix\n.text\n");
    let mut table = String::new();
    for seed in seeds.clone() {
        text += &Writer::program(seed);
        let name = format!("program_{seed}");
        table += &format!(".quad {name}_0, .L{name}_end, {name}_{}\n", FUNCTIONS - 1);
    }
    let count = seeds.count();
    format!(
        "{text}.data\n.globl programs, program_count\nprograms:\n{table}program_count: .quad {count}\n\
         seven: .quad 7\n.section .note.GNU-stack, \"\", @progbits\n"
    )
}

struct Writer {
    random: Random,
    name: String,
    text: String,
    labels: usize,
    /// It calls only those before it.
    function: usize,
    defined: u16,
    /// The registers that count the rounds of open loops.
    counters: Vec<usize>,
    uses_red_zone: bool,
}

impl Writer {
    fn program(seed: u64) -> String {
        let mut writer = Self {
            random: Random::new(seed),
            name: format!("program_{seed}"),
            text: String::new(),
            labels: 0,
            function: 0,
            defined: ALL,
            counters: Vec::new(),
            uses_red_zone: false,
        };
        for function in 0..FUNCTIONS {
            writer.function = function;
            writer.write_function();
        }
        format!("{}.L{}_end:\n", writer.text, writer.name)
    }

    fn emit(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}_{}", self.name, self.labels)
    }

    fn write_function(&mut self) {
        let name = format!("{}_{}", self.name, self.function);
        self.emit(format!(".type {name}, @function\n{name}: {LANDING}"));
        for _ in 0..=self.function {
            self.block(2 + self.function / 3);
        }
        self.define_all();
        let end = match self.random.below(5) {
            0 if self.function > 0 => format!("jmp {}", self.callee()),
            1 => "pop r11; mov [rsp-16], r11; mov r11d, 0; jmp qword ptr [rsp-16]".into(),
            _ => "ret".into(),
        };
        self.emit(format!("{end}\n.size {name}, .-{name}"));
    }

    fn callee(&mut self) -> String {
        format!("{}_{}", self.name, self.random.below(self.function))
    }

    fn block(&mut self, depth: usize) {
        for _ in 0..=self.random.below(6) {
            match self.random.below(if depth == 0 { 1 } else { 16 }) {
                1 | 2 => self.branch(depth - 1),
                3 | 4 => self.repeat(depth - 1),
                5 => self.switch(depth - 1),
                6 if self.function > 0 => self.call(),
                7 => self.keep_on_the_stack(depth - 1),
                8 => self.save_flags(),
                _ => {
                    let family = self.random.below(FAMILIES.len());
                    self.sequence(&FAMILIES[family]);
                }
            }
        }
    }

    /// Flags are live wherever paths meet: at calls, returns and the heads of loops.
    fn define_all(&mut self) {
        while self.defined != ALL {
            self.sequence(&ARITHMETIC);
        }
    }

    fn condition(&mut self) -> String {
        let is_usable = |defined: u16, reads: u16| reads & !defined == 0;
        if !CONDITIONS.iter().any(|&(_, reads)| is_usable(self.defined, reads)) {
            self.define_all();
        }
        let usable = CONDITIONS.iter().filter(|&&(_, reads)| is_usable(self.defined, reads));
        let (name, _) = self.random.pick(&Vec::from_iter(usable.copied()));
        format!("{}{name}", self.random.pick(&["", "n"]))
    }

    /// Distinct registers that count no loop.
    fn writable<const N: usize>(&mut self) -> [usize; N] {
        let mut free = Vec::from_iter((0..15).filter(|it| !self.counters.contains(it)));
        [(); N].map(|()| free.swap_remove(self.random.below(free.len())))
    }

    fn sequence(&mut self, family: &Family) {
        let template = self.random.pick(&Vec::from_iter(family.sequences.lines())).trim();
        let writes_rcx = template.contains("ecx") || template.contains("} cl");
        if family.reads & !self.defined != 0 || writes_rcx && self.counters.contains(&RCX) {
            return;
        }
        let (registers, size) = (self.writable::<3>(), self.random.below(4));
        let mut line = String::new();
        for (index, part) in template.split(['{', '}']).enumerate() {
            line += &match index % 2 {
                0 => {
                    let choices = part.split(' ').map(|word| self.choose(word));
                    Vec::from_iter(choices).join(" ")
                }
                _ => self.operand(part, registers, size),
            };
        }
        self.emit(line);
        self.defined = self.defined & !family.undefines | family.defines;
    }

    fn choose(&mut self, word: &str) -> String {
        let (choices, end) = word.split_at(word.trim_end_matches(';').len());
        format!("{}{end}", self.random.pick(&Vec::from_iter(choices.split('/'))))
    }

    fn operand(&mut self, placeholder: &str, writable: [usize; 3], size: usize) -> String {
        let (kind, bytes) = placeholder.split_at(1);
        let size = bytes.parse().map_or(size, |bytes: u8| bytes.ilog2() as usize);
        let place = self.random.below(2048);
        match kind {
            "D" | "E" | "F" => REGISTERS[writable["DEF".find(kind).unwrap()]][size].into(),
            "S" => self.random.pick(&REGISTERS)[size].into(),
            // A locked access across two cache lines may be punished by the kernel.
            "M" => {
                let size = ["byte", "word", "dword", "qword"][size];
                format!("{size} ptr [rip+memory+{}]", place & !7)
            }
            "A" => format!("[rip+memory+{place}]"),
            "V" => format!("[rip+memory+{}]", place & !31),
            "X" => format!("xmm{}", place % 16),
            "Y" => format!("ymm{}", place % 16),
            "C" => self.condition(),
            "I" => (place % 128).to_string(),
            "N" => (1 + place % 7).to_string(),
            "W" => (self.random.word() >> 33).to_string(),
            _ => panic!("unknown placeholder {placeholder}"),
        }
    }

    /// A block at each label, all of which meet again.
    fn arms(&mut self, labels: &[String], start: &str, depth: usize) {
        let (before, end, mut after) = (self.defined, self.label(), ALL);
        for (index, label) in labels.iter().enumerate() {
            self.defined = before;
            self.emit(format!("{label}: {start}"));
            if !self.random.one_in(4) {
                self.block(depth);
            }
            if index + 1 < labels.len() {
                self.emit(format!("jmp {end}"));
            }
            after &= self.defined;
        }
        self.emit(format!("{end}:"));
        self.defined = after;
    }

    fn branch(&mut self, depth: usize) {
        let (labels, condition) = ([self.label(), self.label()], self.condition());
        self.emit(format!("j{condition} {}", labels[1]));
        self.arms(&labels, "", depth);
    }

    /// Makes a table of two targets, and gives the operand that a condition chooses from it.
    fn either(&mut self, targets: &[String; 2]) -> &'static str {
        let (table, condition) = (self.label(), self.condition());
        self.emit(format!(".data\n{table}: .quad {}\n.text", targets.join(", ")));
        self.emit(format!("set{condition} r11b; movzx r11d, r11b; lea r10, [rip+{table}]"));
        if self.random.one_in(2) {
            return "qword ptr [r10+r11*8]";
        }
        self.emit("mov r11, [r10+r11*8]");
        "r11"
    }

    fn switch(&mut self, depth: usize) {
        let labels = [self.label(), self.label()];
        let target = self.either(&labels);
        let by_return = !self.uses_red_zone && self.random.one_in(4);
        self.emit(if by_return { format!("push {target}; ret") } else { format!("jmp {target}") });
        self.arms(&labels, LANDING, depth);
    }

    /// Runs `write` with a stack that it may push onto.
    fn below_the_red_zone(&mut self, write: impl FnOnce(&mut Self)) {
        let is_used = std::mem::take(&mut self.uses_red_zone);
        self.emit(if is_used { "lea rsp, [rsp-128]" } else { "" });
        write(self);
        self.emit(if is_used { "lea rsp, [rsp+128]" } else { "" });
        self.uses_red_zone = is_used;
    }

    fn call(&mut self) {
        self.define_all();
        self.below_the_red_zone(|this| {
            let saved = Vec::from_iter(this.counters.iter().map(|&it| REGISTERS[it][3]));
            saved.iter().for_each(|name| this.emit(format!("push {name}")));
            let callees = [this.callee(), this.callee()];
            let target = if this.random.one_in(2) { this.either(&callees) } else { &callees[0] };
            this.emit(format!("call {target}"));
            saved.iter().rev().for_each(|name| this.emit(format!("pop {name}")));
        });
    }

    fn keep_on_the_stack(&mut self, depth: usize) {
        let [from, to] = self.writable().map(|register| REGISTERS[register][3]);
        if self.random.one_in(3) {
            return self.below_the_red_zone(|this| {
                this.emit(format!("push {from}"));
                this.block(depth);
                this.emit(format!("pop {to}"));
            });
        }
        let offset = self.random.pick(&[8, 8, 16, 24, 64, 120, 128]);
        self.emit(format!("mov [rsp-{offset}], {from}"));
        let was_used = std::mem::replace(&mut self.uses_red_zone, true);
        self.block(depth);
        self.uses_red_zone = was_used;
        self.emit(format!("mov {to}, [rsp-{offset}]"));
    }

    fn save_flags(&mut self) {
        let (mask, place) = (self.defined, 8 * self.random.below(256));
        self.below_the_red_zone(|this| {
            this.emit(format!("pushfq; pushfq; and qword ptr [rsp], {mask}"));
            this.emit(format!("pop qword ptr [rip+memory+{place}]; popfq"));
        });
    }

    fn repeat(&mut self, depth: usize) {
        let counter = COUNTERS.start + self.random.below(COUNTERS.len());
        let counter = if self.random.one_in(3) { RCX } else { counter };
        if self.counters.contains(&counter) {
            return;
        }
        // The translator unrolls short loops up to eight times.
        let is_short = self.random.one_in(2);
        let rounds = 1 + self.random.below(if is_short { 20 } else { 3 });
        let (name, head, end) = (REGISTERS[counter][3], self.label(), self.label());
        self.define_all();
        self.emit(format!("mov {name}, {rounds}\n{head}:"));
        self.counters.push(counter);
        self.block(if is_short { 0 } else { depth });
        let mut after = ALL;
        if self.random.one_in(4) {
            let condition = self.condition();
            self.emit(format!("j{condition} {end}"));
            after = self.defined;
        }
        if counter == RCX || self.defined & CF == 0 {
            self.define_all();
        }
        self.counters.pop();
        let way_back = match (counter, self.random.below(2)) {
            (RCX, 0) => format!("lea rcx, [rcx-1]; jrcxz {end}; jmp {head}"),
            (RCX, _) => format!("loop 1f; jmp {end}; 1: jmp {head}"),
            (_, 0) => format!("dec {name}; jnz {head}"),
            _ => format!("sub {name}, 1; ja {head}"),
        };
        self.emit(format!("{way_back}\n{end}:"));
        self.defined = after;
    }
}
