import { readFileSync } from 'node:fs';
import { newProject } from './project.ts';

/** A project whose snapshot and output were written by trueup 0.1.0, after its corrections had been synced. */
export function writtenInFormat1(name) {
  return newProject(JSON.parse(readFileSync(new URL(`../format-1/${name}.json`, import.meta.url), 'utf8')));
}
