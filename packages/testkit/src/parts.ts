import { existsSync } from 'node:fs';
import { findCollector } from '@outfall/collector-binary';
import {
  chromiumPath,
  composeCommand,
  dockerAnswers,
  installedPath,
  kafkaJars,
  postgresPrograms,
} from './installed.ts';

interface Requirement {
  present(): boolean;
  readonly howToEnable: string;
}

const collector = await findCollector();

const PARTS = {
  postgres: {
    present: () => postgresPrograms() !== undefined || dockerAnswers(),
    howToEnable: 'start Docker, or run .ci/install-postgres',
  },
  kafka: {
    present: () => kafkaJars() !== undefined || dockerAnswers(),
    howToEnable: 'start Docker, or run .ci/install-kafka',
  },
  collector: {
    present: () => collector !== undefined,
    howToEnable: 'run npx outfall collector install',
  },
  pixeltable: {
    present: () => existsSync(installedPath('pixeltable', 'bin', 'pxt')),
    howToEnable: 'run .ci/install-pixeltable',
  },
  moto: {
    present: () => existsSync(installedPath('moto', 'bin', 'moto_server')),
    howToEnable: 'run .ci/install-moto',
  },
  chromium: {
    present: () => chromiumPath() !== undefined,
    howToEnable: 'run .ci/install-chromium',
  },
  compose: {
    present: () => composeCommand() !== undefined,
    howToEnable: 'install Docker Compose, or run .ci/install-compose',
  },
  kubernetes: {
    present: () => existsSync(installedPath('kubernetes', 'bin', 'kube-apiserver')),
    howToEnable: 'run .ci/install-kubernetes',
  },
} satisfies Record<string, Requirement>;

/** Something that some tests need and `npm install` does not bring. */
export type Part = keyof typeof PARTS;

const known = new Map<Part, boolean>();

/** For `describe.skipIf(!available('kafka'))`. */
export function available(part: Part): boolean {
  const present = known.get(part) ?? PARTS[part].present();
  known.set(part, present);
  return present;
}

export function missingParts(): { part: Part; howToEnable: string }[] {
  return (Object.keys(PARTS) as Part[])
    .filter((part) => !available(part))
    .map((part) => ({ part, howToEnable: PARTS[part].howToEnable }));
}
