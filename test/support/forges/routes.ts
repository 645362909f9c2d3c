/** Finds a request among routes such as `GET /repos/{owner}/{repo}`, and gives the values of their parameters. */
export function routeOf(routes, method, path) {
  for (const route of routes) {
    const match = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(`${method} ${path}`);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
    return { route, params: Object.fromEntries(params) };
  }
  return undefined;
}

/** One page of a list, with a link to the next. GitHub and GitLab differ only in the default size. */
export function pageOf(items, url, defaultSize, describe) {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? defaultSize), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  return {
    status: 200,
    headers: items.length > page * size ? { link: `<${next}>; rel="next"` } : {},
    body: items.slice((page - 1) * size, page * size).map(describe),
  };
}
