import { runOptimizer } from '../../optimizer/optimize.js';
import { type FileOutcome, type FileTask, optimizeFile } from './file.js';

export default (task: FileTask): Promise<FileOutcome> => optimizeFile(task, runOptimizer);
