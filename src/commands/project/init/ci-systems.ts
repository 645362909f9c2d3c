/** Each is the name of a template, and of the forge that runs it. The first is the default. */
export const CI_SYSTEMS = ['github', 'gitlab', 'gitea'] as const;

export type CiSystem = (typeof CI_SYSTEMS)[number];
