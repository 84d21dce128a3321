import { closest, distance } from 'fastest-levenshtein';
import { invalid } from './invalid.ts';
import { isBackendKey, isSuffix, SETTING_KEYS, splitKey } from './keys.ts';

const STEMS: readonly string[] = Object.values(SETTING_KEYS);
const EXPORTER_PREFIX = 'OTEL_EXPORTER_OTLP_';
const MAX_TYPOS = 3;
const SETTING_WORD = /ENDPOINT|HEADER|PROTOCOL|CERT|CLIENT_KEY|TIMEOUT|INSECURE|COMPRESSION|TEMPORALITY/;

/**
 * Refuses a key that is no backend key but was surely meant as one. Saved, it would configure nothing, and
 * would hand its value, often a credential, to the application.
 */
export function refuseNearMiss(key: string): void {
  if (!/OTEL|OTLP|EXPORTER|SAMPLER/i.test(key)) return;
  // A doubled underscore early in the key would otherwise be taken for the start of the suffix.
  const tidied = key.toUpperCase().replace(/^OTEL_+EXPORTER_+OTLP_+/, EXPORTER_PREFIX);
  const cause = isBackendKey(tidied) ? didYouMean(tidied) : whyNearMiss(tidied);
  if (cause !== undefined) throw invalid(key, cause);
}

function whyNearMiss(key: string): string | undefined {
  const { stem, suffix } = splitKey(key);
  const tail = suffix === undefined ? '' : `__${suffix}`;
  if (stem === 'OTEL_TRACES_SAMPLER') {
    return `would make the application drop traces, errors included, before the collector sees them. Set ${SETTING_KEYS.samplingRatio}${tail} alone.`;
  }
  if (STEMS.includes(stem)) return whyBadSuffix(stem, suffix ?? '');

  const general = stem.replace(/_(TRACES|METRICS|LOGS)_/, '_');
  if (STEMS.includes(general)) return `cannot be set for one signal. Use ${general}${tail}.`;

  const leading = STEMS.find((known) => key.startsWith(`${known}_`));
  const name = leading && key.slice(leading.length + 1);
  if (name && isSuffix(name)) {
    return `needs two underscores before the backend's name. Use ${leading}__${name}.`;
  }

  const meant = meantStem(stem, suffix !== undefined);
  return meant && didYouMean(meant + tail);
}

function didYouMean(key: string): string {
  return `is not a backend key. Did you mean ${key}?`;
}

function whyBadSuffix(stem: string, suffix: string): string {
  if (suffix === '') return `ends in two underscores. Name the backend after them, as in ${stem}__GRAFANA.`;
  if (suffix === 'DEFAULT') return `names the backend default, whose keys have no suffix. Use ${stem}.`;
  return 'names its backend with more than 32 letters, digits and underscores. Use a shorter name.';
}

function meantStem(stem: string, hasSuffix: boolean): string | undefined {
  const wordLeftOut = STEMS.find((known) =>
    ['_OTLP_', '_EXPORTER_'].some((word) => known.replace(word, '_') === stem),
  );
  if (wordLeftOut) return wordLeftOut;
  const nearest = closest(stem, STEMS);
  const aimsAtExporter = /^OTEL_EXPORTER_O(?:TL|LT)P_/.test(stem) && (hasSuffix || SETTING_WORD.test(stem));
  return aimsAtExporter || distance(stem, nearest) <= MAX_TYPOS ? nearest : undefined;
}
