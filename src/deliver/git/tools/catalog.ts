import { posix } from 'node:path';
import type { Repository, RepositoryFile } from '../repository/repository.js';
import { directoryTool } from './directory/tool.js';
import { helmTool } from './helm/tool.js';
import { kustomizeTool } from './kustomize/tool.js';
import type { Tool } from './tool.js';

/** An entry under `sources` goes to the first tool that takes it. */
export const TOOLS: readonly Tool[] = [helmTool, kustomizeTool, directoryTool];

/** The files of the checkouts that make their folder some tool's. */
export function markersIn({ yamlFiles }: Repository): { tool: Tool; marker: RepositoryFile }[] {
  return TOOLS.flatMap((tool) =>
    yamlFiles.filter(({ path }) => tool.markers.includes(posix.basename(path))).map((marker) => ({ tool, marker })),
  );
}
