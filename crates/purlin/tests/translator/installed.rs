//! Installed programs print the same and end the same as they do alone.

use super::Pair;
use crate::support::{require_file, require_program};
use crate::words;

/// Runs a script that ends with `code`. `modules` must all have been counted.
#[track_caller]
fn compare(interpreter: &[&str], script: &str, code: i32, modules: &[&str]) {
    let command: Vec<_> = interpreter.iter().chain([&script]).map(Into::into).collect();
    let pair = Pair::run_with(command, |job| job.env("LC_ALL", "C.UTF-8"));
    assert!(pair.native.status.code() == Some(code), "it fails alone: {}", pair.native);
    let work = pair.assert_unnoticed();
    for module in modules {
        let is_counted = |row: &crate::support::Row| {
            row["module"].as_str().is_some_and(|name| name.contains(module))
        };
        assert!(work.iter().any(is_counted), "{module} has no counts");
    }
}

const BASH: &[&str] = &["bash", "-euo", "pipefail", "-c"];

#[test]
fn coreutils() {
    let script = r#"
        seq 200000 | sort --parallel=2 -r | tee sorted | sha256sum
        tac sorted | cut -c1-2 | uniq -c | tail -3 | tr 0-9 a-j | base64 | od -c | nl
        factor 1000000016000000063; printf '%.20Lf\n' 0.1; date -ud @86400; numfmt --to=iec 123456789
        mkdir a; cp sorted a; ln -s a b; ls -R; wc b/sorted; md5sum a/*; cksum sorted; rm -r a b
        timeout 0.1 sleep 20 || echo "timeout: $?"
        { yes || echo "yes: $?" >&2; } | head -1
        cat missing"#;
    compare(BASH, script, 1, &["sort", "factor", "timeout"]);
}

#[test]
fn text_and_archive_tools() {
    let script = r#"
        seq 50000 > numbers; gzip -n < numbers | tee packed | zcat | grep -cP '^(\d)\1+$'
        sed -E 's/(.)(.)/\2\1/' numbers | awk '{ sum += sqrt($1) } END { print sum }'
        tar cf all.tar numbers packed; tar tf all.tar; find . -type f | sort | xargs -n 1 -P 2 test -s
        seq 2 50001 | diff numbers -"#;
    compare(BASH, script, 1, &["grep", "sed", "tar"]);
}

#[test]
fn bash() {
    let script = r#"
        fibonacci() { if (($1 < 2)); then echo "$1"; else echo $(($(fibonacci $(($1 - 1))) + $(fibonacci $(($1 - 2))))); fi; }
        fibonacci 6
        trap 'echo trapped' USR1; trap 'echo leaving' EXIT; kill -USR1 $$
        declare -A squares; for i in {1..2000}; do squares[$i]=$((i * i)); done; echo "${squares[1999]}"
        coproc { read -r line; echo "${line^^}"; read -r line; }
        echo hello >&"${COPROC[1]}"; read -r answer <&"${COPROC[0]}"; echo "$answer" | tee >(cat > /dev/null)
        echo >&"${COPROC[1]}"; wait
        exit 7"#;
    compare(BASH, script, 7, &["bash"]);
}

#[test]
fn python() {
    require_file("/usr/bin/python3", "python3");
    let script = r#"
import concurrent.futures as futures, ctypes, decimal, hashlib, json, math, re, signal, sqlite3, subprocess, zlib
print(hashlib.sha256(zlib.compress(json.dumps([math.sin(i) for i in range(9999)]).encode())).hexdigest())
print(decimal.Decimal(2).sqrt(), re.findall(r"(\w)\1", "bookkeeper"), sqlite3.connect(":memory:").execute("select 6 * 7").fetchone())
for pool in futures.ProcessPoolExecutor, futures.ThreadPoolExecutor:
    with pool(2) as workers:
        print(sum(workers.map(math.factorial, range(20))), flush=True)
numbers = (ctypes.c_int * 4)(3, 1, 4, 2)
pointer = ctypes.POINTER(ctypes.c_int)
ctypes.CDLL(None).qsort(numbers, 4, 4, ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer)(lambda a, b: a[0] - b[0]))
print(list(numbers), subprocess.check_output(["echo", "child"]))
signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    while True:
        pass
except ZeroDivisionError:
    raise SystemExit(3)"#;
    compare(&["/usr/bin/python3", "-c"], script, 3, &["python3", "libsqlite3", "libffi"]);
}

#[test]
fn perl() {
    require_program("perl", "perl");
    let script = r#"
        use Digest::SHA 'sha1_hex'; use List::Util 'sum'; use Math::BigInt; use POSIX; use threads;
        $| = 1; my %seen; $seen{$_ * $_ % 97}++ for 1 .. 100000;
        print sha1_hex(join ',', map { "$_=$seen{$_}" } sort { $a <=> $b } keys %seen), "\n";
        print Math::BigInt->new(50)->bfac, ' ', POSIX::fmod(1e9, 7.5), ' ', 'a1b22' =~ s/\d+/$& * 2/ger, "\n";
        print threads->create(sub { sum(1 .. 1000) })->join, `echo child`;
        fork or exit 4; wait; print $? >> 8, "\n";
        eval { local $SIG{ALRM} = sub { die "alarm\n" }; kill ALRM => $$; 1 while 1 }; print $@;
        exit 5"#;
    compare(&["perl", "-e"], script, 5, &["perl"]);
}

#[test]
fn gcc() {
    require_program("gcc", "gcc");
    let script = r#"
        echo '#include <stdio.h>
        int main(int n, char **v) { double s = 0; for (int i = 1; i < 999 * n; i++) s += 1. / i; printf("%a\n", s); }' > a.c
        gcc -O3 a.c; cksum a.out; ./a.out
        echo 'int broken(' | gcc -xc -fsyntax-only -"#;
    compare(BASH, script, 1, &["cc1", "libbfd", "a.out"]);
}

#[test]
fn git() {
    require_program("git", "git");
    let script = r#"
        export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@localhost,DATE='1000000000 +0000'}
        git init -q -b main first; cd first
        for i in 1 2; do seq "$i" 3000 > file; git add file; git commit -qm "$i"; done
        git repack -adq --threads=2; git clone -q --no-local . ../second; cd ../second
        git log --stat; git grep -c '99$'; git fsck
        git diff --exit-code HEAD~"#;
    compare(BASH, script, 1, &["git"]);
}

#[test]
fn node() {
    require_program("node", "nodejs");
    // Hot functions are compiled, optimised, and thrown away when their types change.
    let script = r#"
        const add = (a, b) => a + b;
        let sum = 0;
        for (let i = 0; i < 3e6; i++) sum = add(sum, i < 2e6 ? i % 7 : Math.sqrt(i));
        console.log(sum, add('a', 'b'), 'ab'.repeat(9999).match(/(ba)+/)[0].length);
        const kept = Array.from({length: 1e5}, (_, i) => ({i, text: String(i)}));
        console.log(require('crypto').createHash('sha256').update(JSON.stringify(kept)).digest('hex'));
        // This WebAssembly function loads out of bounds, which V8 learns from SIGSEGV.
        const bytes = '0061736d010000000105016000017f03020100050301000107050101660000 0a09010700417f2802000b';
        const module = new WebAssembly.Module(Buffer.from(bytes.replace(' ', ''), 'hex'));
        try { new WebAssembly.Instance(module).exports.f() } catch (error) { console.log(error.message) }
        console.log(String(require('child_process').execSync('echo child')));
        new (require('worker_threads').Worker)('process.exit(6)', {eval: true}).on('exit', process.exit);"#;
    compare(&["node", "-e"], script, 6, &["node"]);
}

#[test]
fn a_fatal_signal_is_passed_on() {
    let pair = Pair::run(words!["bash", "-c", "echo dying; kill -TERM $$"]);
    assert_eq!(pair.native.status.code(), None, "{}", pair.native);
    pair.assert_unnoticed();
}
