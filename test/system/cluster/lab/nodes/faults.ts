import { groupOf } from './pods.ts';

/** Pods that run and are not ready. Whatever is wrong with one is wrong with its replacement too. */
export class Faults {
  faulty = new Set();
  /** For each faulty pod that has gone and is not replaced yet, its namespace and group. */
  vacancies = [];

  constructor(mirror) {
    mirror.on('Pod', (pod, type) => {
      const { uid, namespace, deletionTimestamp } = pod.metadata;
      const place = `${namespace}/${groupOf(pod)}`;
      if (type === 'DELETED' || deletionTimestamp) {
        if (this.faulty.delete(uid)) this.vacancies.push(place);
      } else if (type === 'ADDED' && this.vacancies.includes(place)) {
        this.vacancies.splice(this.vacancies.indexOf(place), 1);
        this.add(pod);
      }
    });
  }

  add({ metadata }) {
    this.faulty.add(metadata.uid);
  }

  has({ metadata }) {
    return this.faulty.has(metadata.uid);
  }
}
