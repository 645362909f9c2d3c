/** As the plan, the record and the `trueup/route` annotation spell them. */
export const ROUTE_NAMES = ['overlay', 'adopt', 'create', 'patch', 'source'] as const;
export type RouteName = (typeof ROUTE_NAMES)[number];
