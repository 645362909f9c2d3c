import { InputError } from '../../core/base/problems.js';
import { listOf } from '../../core/base/words.js';
import { FORGE_KINDS } from './catalog.js';
import type { CheckedRequest, ForgeAddress, ForgeKind } from './forge.js';
import { parseRemote, pathAfter, pathBefore, type RemoteUrl } from './remote.js';

export interface ForgeClues {
  /** The value of `--forge`: `NAME` or `NAME=SERVER-URL`. */
  readonly flag?: string;
  readonly env: NodeJS.ProcessEnv;
  /** The URL of the project's Git remote. */
  readonly remote?: string;
}

export interface LocatedForge {
  readonly kind: ForgeKind;
  readonly address: ForgeAddress;
  readonly request: CheckedRequest;
  /** The project's remote without the repository's path. It may reach the forge under another name than the web does. */
  readonly remoteRoot?: RemoteUrl;
}

type Place = Pick<LocatedForge, 'address' | 'request'>;

/** `--forge` wins, then the variables of a CI job, then the remote's host if it is a well-known one. */
export function locateForge({ flag, env, remote: remoteUrl }: ForgeClues): LocatedForge {
  const remote = parseRemote(remoteUrl);
  const [, name, url] = /^([^=]+)(?:=(.*))?$/s.exec(flag ?? '') ?? [];
  const kind = flag ? kindNamed(name) : (FORGE_KINDS.find((one) => one.jobIn(env)) ?? kindHosting(remoteUrl));
  if (!kind) {
    const clue = remote ? `${remote.host} is no well-known forge` : 'the repository has no remote on a forge';
    throw badFlag(`this is no CI job, and ${clue}. Pass --forge NAME or --forge NAME=SERVER-URL, where ${names()}.`);
  }
  const job = kind.jobIn(env);
  const place = url === undefined ? (job ?? placeOfRemote(kind, remote)) : placeAt(serverIn(url), kind, job, remote);
  const root = remote && pathBefore(place.address.path, remote.path);
  return { kind, ...place, remoteRoot: remote && root !== undefined ? { ...remote, path: root } : undefined };
}

/** The address of another repository, if its remote is on the same forge. So the token never goes elsewhere. */
export function addressOf(remoteUrl: string | undefined, located: LocatedForge): ForgeAddress | undefined {
  const remote = parseRemote(remoteUrl);
  const path = [parseRemote(located.address.server), located.remoteRoot]
    .map((root) => remote && root && pathOn(root, remote))
    .find((one) => one?.includes('/'));
  return path ? { ...located.address, path } : undefined;
}

/** The forge that a remote is on, if its host is a well-known one. */
export function kindHosting(remoteUrl: string | undefined): ForgeKind | undefined {
  const remote = parseRemote(remoteUrl);
  return remote && FORGE_KINDS.find((kind) => publicHostOf(kind, remote));
}

/** Public forges also take SSH on port 443, under a name such as ssh.github.com. */
function publicHostOf(kind: ForgeKind, { host }: RemoteUrl): string | undefined {
  return kind.hosts.find((one) => one === host.replace(/^(ssh|altssh|www)\./, ''));
}

/** The repository's path, if the remote is on this server. Over SSH, it lacks the server's sub-path. */
function pathOn(server: RemoteUrl, remote: RemoteUrl): string | undefined {
  if (server.host !== remote.host) return undefined;
  if (!remote.origin) return remote.path;
  const isSamePort = !server.origin || new URL(server.origin).port === new URL(remote.origin).port;
  return isSamePort ? pathAfter(server.path, remote.path) : undefined;
}

function placeOfRemote(kind: ForgeKind, remote: RemoteUrl | undefined): Place {
  if (!remote?.path.includes('/'))
    throw badFlag('this is no CI job, and no Git remote names a repository on a forge. Run: git remote add origin URL');
  const publicHost = publicHostOf(kind, remote);
  const origin = publicHost ? `https://${publicHost}` : (remote.origin ?? `https://${remote.host}`);
  const path = remote.path
    .split('/')
    .slice(-(kind.pathLength ?? 0))
    .join('/');
  const subPath = remote.origin && pathBefore(path, remote.path);
  return { address: addressAt(kind, [origin, subPath], path), request: {} };
}

/** `given` is the server's URL, or else the repository's. */
function placeAt(given: RemoteUrl, kind: ForgeKind, job: Place | undefined, remote: RemoteUrl | undefined): Place {
  const pathOfRemote = remote && pathOn(given, remote);
  const isJobHere = job && (!pathOfRemote || parseRemote(job.address.server)?.host === given.host);
  const path = isJobHere ? job.address.path : pathOfRemote || placeOfRemote(kind, remote).address.path;
  const address = addressAt(kind, [given.origin, pathBefore(path, given.path) ?? given.path], path);
  if (!isJobHere) return { address, request: job?.address.path === path ? job.request : {} };
  // A job knows where its API is, which need not be the usual place.
  return job.address.server === address.server ? job : { address, request: job.request };
}

function addressAt(kind: ForgeKind, serverParts: readonly (string | undefined)[], path: string): ForgeAddress {
  const server = serverParts.filter(Boolean).join('/');
  return { server, api: kind.apiAt(server), path };
}

// Neither of these repeats the flag, which may hold a login.
function kindNamed(name = ''): ForgeKind {
  const kind = FORGE_KINDS.find((one) => one.names.includes(name.toLowerCase()));
  if (!kind) throw badFlag(`this names no forge. Pass NAME or NAME=SERVER-URL, where ${names()}.`);
  return kind;
}

function serverIn(url: string): RemoteUrl {
  const server = parseRemote(url);
  if (!server?.origin) throw badFlag("after = comes the server's web address, such as https://git.example.com.");
  return server;
}

function names(): string {
  const all = FORGE_KINDS.flatMap((kind) => kind.names);
  return `NAME is ${listOf(all, 'or')}`;
}

const badFlag = (message: string) => new InputError({ where: '--forge', message });
