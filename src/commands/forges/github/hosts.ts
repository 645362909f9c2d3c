/** Whether GitHub itself runs this server. Any other is an Enterprise Server. */
export function isCloud(server: string): boolean {
  return /^github\.com$|\.ghe\.com$/.test(new URL(server).host);
}

export function apiAt(server: string): string {
  return isCloud(server) ? `https://api.${new URL(server).host}` : `${server}/api/v3`;
}
