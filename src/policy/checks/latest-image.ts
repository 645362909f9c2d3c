import { defineCheck, parseImage } from '../api.js';

export const latestImage = defineCheck({
  name: 'latest-image',
  title: 'Images on latest',
  harm: 'other',
  fix: 'Pin the version that runs today, as with the rule containerImage.',
  inspect({ spec, isDatabase }, _cluster, { report }) {
    for (const { name, image = '' } of [...spec.containers, ...(spec.initContainers ?? [])]) {
      const parsed = parseImage(image);
      if (!parsed || parsed.digest || (parsed.tag ?? 'latest') !== 'latest') continue;
      // A database may refuse to start on the files of an older version.
      const harm = isDatabase && name === spec.containers[0]?.name ? 'goes-down' : 'other';
      report(`Its container ${name} runs ${image}, so any restart may bring another version.`, { harm });
    }
  },
});
