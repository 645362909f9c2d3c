/** What the CI jobs hand to `propose` and `check`. GitLab gives every variable to every step, whatever it runs. */
export const CI_SECRETS = [
  'TRUEUP_TOKEN',
  'TRUEUP_COMMENT_TOKEN',
  'TRUEUP_KUBECONFIG',
  'TRUEUP_VERIFY_KUBECONFIG',
] as const;

export function withoutCiSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !CI_SECRETS.some((secret) => secret === name)));
}
