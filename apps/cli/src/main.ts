#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { serve } from './serve/serve.ts';
import { SERVICE_NAMES, type ServiceName } from './serve/service-names.ts';

const { values } = parseArgs({ allowPositionals: true, options: { only: { type: 'string' } } });
await serve({ only: (values.only?.split(',') as ServiceName[]) ?? SERVICE_NAMES, installCollector: false });
