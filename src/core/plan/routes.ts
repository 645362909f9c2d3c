/** What a correction goes by, as the plan, the record and the `trueup/route` annotation spell it. */
export const ROUTE_NAMES = ['overlay', 'adopt', 'create', 'patch', 'source'] as const;
export type RouteName = (typeof ROUTE_NAMES)[number];

/** A delivery, a planned change, or the memory of one. */
type OnRoute = { readonly route: RouteName } | undefined;

/** The controller applies a manifest of ours, and so owns the fields that it names. Otherwise an app's files are edited. */
export function usesManifest(written: OnRoute): boolean {
  return reachesSuccessor(written) || adoptsObject(written) || createsObject(written);
}

/** Its manifest has the whole object, which trueup has made. */
export function createsObject(written: OnRoute): boolean {
  return written?.route === 'create';
}

/** Its manifest repeats fields that no policy asks for, so Git owns those from then on. */
export function adoptsObject(written: OnRoute): boolean {
  return written?.route === 'adopt';
}

/** Its manifest may have no uid, and can then be synced to a later object of the same name. */
export function reachesSuccessor(written: OnRoute): boolean {
  return written?.route === 'overlay';
}
