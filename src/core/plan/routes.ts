/** The ways to deliver a correction, as the plan, the record and the `trueup/route` annotation spell them. */
export const ROUTE_NAMES = ['overlay', 'adopt', 'create', 'patch', 'source'] as const;
export type RouteName = (typeof ROUTE_NAMES)[number];

/** Anything that names its route: a delivery, a planned change, or the memory of an earlier write. */
type OnRoute = { readonly route: RouteName } | undefined;

/** Whether the route is a manifest that trueup writes. The other routes edit the files of the object's own app. */
export function usesManifest(written: OnRoute): boolean {
  return reachesSuccessor(written) || adoptsObject(written) || createsObject(written);
}

/** Whether trueup created the object, so that its manifest is the whole object. */
export function createsObject(written: OnRoute): boolean {
  return written?.route === 'create';
}

/** Whether the manifest repeats the fields that `kubectl apply` had set, so that Git owns them from then on. */
export function adoptsObject(written: OnRoute): boolean {
  return written?.route === 'adopt';
}

/** Whether the manifest may lack a uid, and so may also be applied to a later object of the same name. */
export function reachesSuccessor(written: OnRoute): boolean {
  return written?.route === 'overlay';
}
