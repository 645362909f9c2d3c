/** A Git remote or a web address, without its login. */
export interface RemoteUrl {
  /** In lower case, without the port. */
  readonly host: string;
  /** Such as `https://example.com:8443`. Undefined for SSH, whose port says nothing of the web server. */
  readonly origin?: string;
  /** Without `.git`, and without a slash at either end. */
  readonly path: string;
}

/** Undefined for a folder on this machine. */
export function parseRemote(remote: string | undefined): RemoteUrl | undefined {
  // Git's short form for SSH is `user@host:path`. One letter before the colon is a drive of Windows.
  const url = remote?.trim().replace(/^((?:[^/@]+@)?[^/:@]{2,}):(?!\/\/)/, 'ssh://$1/');
  if (!url || !URL.canParse(url)) return undefined;
  const { protocol, hostname, origin, pathname } = new URL(url);
  if (!hostname || protocol === 'file:') return undefined;
  return {
    host: hostname.toLowerCase(),
    origin: /^https?:$/.test(protocol) ? origin : undefined,
    path: pathname.replace(/^\/+|(\.git)?\/*$/g, ''),
  };
}

/** What follows a start of whole segments. Forges ignore case in paths. */
export function pathAfter(start: string, path: string): string | undefined {
  if (start === '') return path;
  return path.toLowerCase().startsWith(`${start.toLowerCase()}/`) ? path.slice(start.length + 1) : undefined;
}

/** What precedes an end of whole segments. */
export function pathBefore(end: string, path: string): string | undefined {
  return `/${path}`.toLowerCase().endsWith(`/${end.toLowerCase()}`) ? path.slice(0, -end.length - 1) : undefined;
}
