import { readFileSync } from 'node:fs';
import { newProject } from './project.ts';

/** The files of a project whose snapshot and output were written by trueup 0.1.0. */
export function filesInFormat1(name) {
  return JSON.parse(readFileSync(new URL(`./format-1/${name}.json`, import.meta.url), 'utf8'));
}

export function writtenInFormat1(name) {
  return newProject(filesInFormat1(name));
}
