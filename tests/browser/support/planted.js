// The run that most tests look at: see its program for what it must show.

import { compile, measure, mpirun, report } from "./runs.js";

export const SOURCE = "tests/programs/page/planted.c";
export const MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;";
export const program = compile(SOURCE);
export const run = measure(["run", "--trace", "--heap", "--io"], mpirun(2, program, 10, MARKUP));
export const file = report(run);
