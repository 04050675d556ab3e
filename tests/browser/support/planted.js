// The run that most tests look at: see its program for what it must show.

import { compile, measure, mpirun, report } from "./runs.js";

export const SOURCE = "tests/programs/page/planted.c";
export const MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;";
export const program = compile(SOURCE);
export const run = measure(["run", "--trace", "--io"], mpirun(2, program, 10, MARKUP));
export const file = report(run);
/** One step, with its allocations. */
export const heapRun = measure(["run", "--trace", "--heap"], mpirun(2, program, 1));
export const heapFile = report(heapRun);
