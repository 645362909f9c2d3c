import { isUtf8 } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { getOrCreate } from '../base/collections.js';
import { isInside, portableRelative } from '../base/paths.js';
import type { Repository } from '../routes/source/repository.js';

const HELM_TIMEOUT_MS = 60_000;

/** The repository as it is checked out. Each file is read once, so that a run sees one version of it. */
export class WorkingTree implements Repository {
  private readonly resolved = new Map<string, ReturnType<Repository['resolve']>>();
  private readonly texts = new Map<string, string | undefined>();

  constructor(
    private readonly root: string,
    private readonly top: string,
    private readonly env?: NodeJS.ProcessEnv,
  ) {}

  resolve(path: string): ReturnType<Repository['resolve']> {
    return getOrCreate(this.resolved, path, () => {
      if (!existsSync(resolve(this.root, path))) return undefined;
      const real = realpathSync(resolve(this.root, path));
      const isTracked = isInside(real, this.top) && !portableRelative(this.top, real).split('/').includes('.git');
      return isTracked
        ? { path: portableRelative(this.root, real), isFolder: statSync(real).isDirectory() }
        : undefined;
    });
  }

  list(folder: string): string[] {
    return readdirSync(resolve(this.root, folder)).sort();
  }

  read(file: string): string | undefined {
    return getOrCreate(this.texts, file, () => {
      const bytes = readFileSync(resolve(this.root, file));
      return isUtf8(bytes) ? bytes.toString() : undefined;
    });
  }

  renderChart(chart: string, { name, namespace = 'default', values }: Parameters<Repository['renderChart']>[1]) {
    const args = ['template', `--namespace=${namespace}`, '--values=-', '--', name, resolve(this.root, chart)];
    const helm = spawnSync('helm', args, {
      input: values,
      env: this.env,
      encoding: 'utf8',
      timeout: HELM_TIMEOUT_MS,
      maxBuffer: 2 ** 28,
    });
    return helm.status === 0 ? helm.stdout : undefined;
  }
}
