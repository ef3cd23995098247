#!/usr/bin/env node
import { compileBundle, runBundle } from '../package/bundle.js';
import { tuneEngine } from './tune-engine.js';

tuneEngine();
runBundle(compileBundle());
