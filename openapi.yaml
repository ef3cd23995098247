openapi: 3.1.0
info:
  title: gcnopt
  version: 0.2.0
  description: Optimizes the machine code that LLVM writes for AMD GCN and RDNA GPUs.
servers:
  - url: /
security:
  - {}
  - token: []
paths:
  /v1/optimize:
    post:
      operationId: optimize
      summary: Optimize one module
      description: Send a JSON request, or the code alone with the options in the query. For code sent alone, an answer in a
        text format is the code alone too, unless the request accepts application/json. One in JSON is the code alone if
        the request accepts just text/plain. Any body may be compressed with gzip or br.
      parameters:
        - name: target
          in: query
          description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any case.
          schema:
            examples:
              - gfx1100
            type: string
            maxLength: 200
          example: gfx1100
        - name: features
          in: query
          description: As -mattr, such as "+wavefrontsize64".
          schema:
            type: string
            maxLength: 4000
        - name: format
          in: query
          description: Says that the body is the code alone, in this format.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
              - dag-text
        - name: emit
          in: query
          description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
        - name: passes
          in: query
          description: The passes to run, separated by commas. Empty runs none.
          schema:
            type: string
        - name: disable
          in: query
          description: Rules that must not fire, separated by commas.
          schema:
            type: string
        - name: relaxFloats
          in: query
          description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
            flags allow. By default it changes nothing.
          schema:
            type: string
        - name: maxRewrites
          in: query
          description: Stop after this many rewrites. Bisecting it finds the one behind a change.
          schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
        - name: resume
          in: query
          description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
            does neither."
          schema:
            type: string
        - name: beforeMachineCse
          in: query
          description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
            relied on.
          schema:
            type: string
        - name: splitBlocks
          in: query
          description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
            final code."
          schema:
            type: string
        - name: floatFlagsHold
          in: query
          description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
            The plugin sees to that.
          schema:
            type: string
        - name: beforeVopd
          in: query
          description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
            changes it. Needs resume to be false.
          schema:
            type: string
        - name: verify
          in: query
          description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
          schema:
            type: string
        - name: remarks
          in: query
          description: List each rewrite, and each near miss with what stopped it.
          schema:
            type: string
        - name: trace
          in: query
          description: Give the code of each function after each pass that changed it.
          schema:
            type: string
        - name: cache-control
          in: header
          description: no-cache bypasses the result cache.
          schema:
            type: string
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/OptimizeRequest"
            example:
              target: gfx1100
              format: mir-text
              code: |
                name: largest
                body: |
                  bb.0:
                    %0:vgpr_32 = COPY $vgpr0
                    %1:vgpr_32 = COPY $vgpr1
                    %2:vgpr_32 = COPY $vgpr2
                    %3:vgpr_32 = V_MAX_I32_e64 %0, %1, implicit $exec
                    %4:vgpr_32 = V_MAX_I32_e64 %3, %2, implicit $exec
                    S_ENDPGM 0, implicit %4
          text/plain:
            schema:
              type: string
            example: |
              name: largest
              body: |
                bb.0:
                  %0:vgpr_32 = COPY $vgpr0
                  %1:vgpr_32 = COPY $vgpr1
                  %2:vgpr_32 = COPY $vgpr2
                  %3:vgpr_32 = V_MAX_I32_e64 %0, %1, implicit $exec
                  %4:vgpr_32 = V_MAX_I32_e64 %3, %2, implicit $exec
                  S_ENDPGM 0, implicit %4
      responses:
        "200":
          description: The optimized code.
          headers:
            gcnopt-build:
              description: The build that gave the answer, as in /healthz.
              schema:
                type: string
            gcnopt-cache:
              description: Whether the cache gave the answer.
              schema:
                type: string
                enum:
                  - hit
                  - miss
                  - bypass
            gcnopt-instructions-before:
              description: As stats.before.instructions.
              schema:
                type: integer
            gcnopt-instructions-after:
              description: As stats.after.instructions.
              schema:
                type: integer
            gcnopt-warnings:
              description: The codes of the warnings, if there are any.
              schema:
                type: string
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/OptimizeResult"
            text/plain:
              schema:
                type: string
        "400":
          description: The body is not valid text or JSON, or the request has the wrong shape.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The body is too large, or needs too much memory.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "422":
          description: The code is broken, past a limit or unfit for a resumed llc, or a target or pass does not exist.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "504":
          description: The deadline passed.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/batch:
    post:
      operationId: batch
      summary: Optimize a stream of modules
      description: Results are sent while items still arrive. A bad item gets an error line and fails nothing else.
      parameters:
        - name: target
          in: query
          description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any case.
          schema:
            examples:
              - gfx1100
            type: string
            maxLength: 200
          example: gfx1100
        - name: features
          in: query
          description: As -mattr, such as "+wavefrontsize64".
          schema:
            type: string
            maxLength: 4000
        - name: format
          in: query
          description: Says that the body is the code alone, in this format.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
              - dag-text
        - name: emit
          in: query
          description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
        - name: passes
          in: query
          description: The passes to run, separated by commas. Empty runs none.
          schema:
            type: string
        - name: disable
          in: query
          description: Rules that must not fire, separated by commas.
          schema:
            type: string
        - name: relaxFloats
          in: query
          description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
            flags allow. By default it changes nothing.
          schema:
            type: string
        - name: maxRewrites
          in: query
          description: Stop after this many rewrites. Bisecting it finds the one behind a change.
          schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
        - name: resume
          in: query
          description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
            does neither."
          schema:
            type: string
        - name: beforeMachineCse
          in: query
          description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
            relied on.
          schema:
            type: string
        - name: splitBlocks
          in: query
          description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
            final code."
          schema:
            type: string
        - name: floatFlagsHold
          in: query
          description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
            The plugin sees to that.
          schema:
            type: string
        - name: beforeVopd
          in: query
          description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
            changes it. Needs resume to be false.
          schema:
            type: string
        - name: verify
          in: query
          description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
          schema:
            type: string
        - name: remarks
          in: query
          description: List each rewrite, and each near miss with what stopped it.
          schema:
            type: string
        - name: trace
          in: query
          description: Give the code of each function after each pass that changed it.
          schema:
            type: string
        - name: cache-control
          in: header
          description: no-cache bypasses the result cache.
          schema:
            type: string
      requestBody:
        required: true
        content:
          text/plain:
            schema:
              type: string
            example: >
              {"id":1,"target":"gfx1100","format":"mir-text","code":"name: largest\nbody: |\n  bb.0:\n    %0:vgpr_32 =
              COPY $vgpr0\n    %1:vgpr_32 = COPY $vgpr1\n    %2:vgpr_32 = COPY $vgpr2\n    %3:vgpr_32 = V_MAX_I32_e64
              %0, %1, implicit $exec\n    %4:vgpr_32 = V_MAX_I32_e64 %3, %2, implicit $exec\n    S_ENDPGM 0, implicit
              %4\n"}
          application/x-ndjson:
            schema:
              $ref: "#/components/schemas/Item"
      responses:
        "200":
          description: A stream of these lines.
          content:
            application/x-ndjson:
              schema:
                $ref: "#/components/schemas/ResultLine"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a durable job
      description: Takes the body of a batch. Once accepted, every item ends with exactly one result.
      parameters:
        - name: target
          in: query
          description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any case.
          schema:
            examples:
              - gfx1100
            type: string
            maxLength: 200
          example: gfx1100
        - name: features
          in: query
          description: As -mattr, such as "+wavefrontsize64".
          schema:
            type: string
            maxLength: 4000
        - name: format
          in: query
          description: Says that the body is the code alone, in this format.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
              - dag-text
        - name: emit
          in: query
          description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
          schema:
            type: string
            enum:
              - mir-text
              - mir
              - dag
        - name: passes
          in: query
          description: The passes to run, separated by commas. Empty runs none.
          schema:
            type: string
        - name: disable
          in: query
          description: Rules that must not fire, separated by commas.
          schema:
            type: string
        - name: relaxFloats
          in: query
          description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
            flags allow. By default it changes nothing.
          schema:
            type: string
        - name: maxRewrites
          in: query
          description: Stop after this many rewrites. Bisecting it finds the one behind a change.
          schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
        - name: resume
          in: query
          description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
            does neither."
          schema:
            type: string
        - name: beforeMachineCse
          in: query
          description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
            relied on.
          schema:
            type: string
        - name: splitBlocks
          in: query
          description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
            final code."
          schema:
            type: string
        - name: floatFlagsHold
          in: query
          description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
            The plugin sees to that.
          schema:
            type: string
        - name: beforeVopd
          in: query
          description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
            changes it. Needs resume to be false.
          schema:
            type: string
        - name: verify
          in: query
          description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
          schema:
            type: string
        - name: remarks
          in: query
          description: List each rewrite, and each near miss with what stopped it.
          schema:
            type: string
        - name: trace
          in: query
          description: Give the code of each function after each pass that changed it.
          schema:
            type: string
        - name: cache-control
          in: header
          description: no-cache bypasses the result cache.
          schema:
            type: string
        - name: idempotency-key
          in: header
          description: Submissions with one key make one job.
          schema:
            type: string
      requestBody:
        required: true
        content:
          text/plain:
            schema:
              type: string
            example: >
              {"id":1,"target":"gfx1100","format":"mir-text","code":"name: largest\nbody: |\n  bb.0:\n    %0:vgpr_32 =
              COPY $vgpr0\n    %1:vgpr_32 = COPY $vgpr1\n    %2:vgpr_32 = COPY $vgpr2\n    %3:vgpr_32 = V_MAX_I32_e64
              %0, %1, implicit $exec\n    %4:vgpr_32 = V_MAX_I32_e64 %3, %2, implicit $exec\n    S_ENDPGM 0, implicit
              %4\n"}
          application/x-ndjson:
            schema:
              $ref: "#/components/schemas/Item"
      responses:
        "200":
          description: The job that this idempotency key made before.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "202":
          description: The job is stored and queued.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "409":
          description: The idempotency key was used with other items or options.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "413":
          description: The job is too large.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "501":
          description: The service has no Redis URL.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/jobs/{id}:
    parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
    get:
      operationId: getJob
      summary: A job's progress
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "404":
          description: There is no such job for this token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "501":
          description: The service has no Redis URL.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
    delete:
      operationId: cancelJob
      summary: Cancel a job
      description: The results so far stay until the job expires. A job that has ended is left as it is.
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Job"
        "404":
          description: There is no such job for this token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "501":
          description: The service has no Redis URL.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/jobs/{id}/results:
    get:
      operationId: getJobResults
      summary: Stream a job's results
      parameters:
        - name: id
          in: path
          required: true
          schema:
            type: string
        - name: after
          in: query
          description: Leave out this many results, to resume a stream.
          schema:
            type: integer
            minimum: 0
            maximum: 9007199254740991
        - name: follow
          in: query
          description: Wait for results until the job ends. On by default.
          schema:
            type: string
      responses:
        "200":
          description: A stream of these lines.
          content:
            application/x-ndjson:
              schema:
                $ref: "#/components/schemas/ResultLine"
        "404":
          description: There is no such job for this token.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "501":
          description: The service has no Redis URL.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/targets:
    get:
      operationId: listTargets
      summary: The CPUs
      responses:
        "200":
          description: The CPUs
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Targets"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/passes:
    get:
      operationId: listPasses
      summary: The passes
      responses:
        "200":
          description: The passes
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Passes"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /v1/rules:
    get:
      operationId: listRules
      summary: The rewrite rules
      responses:
        "200":
          description: The rewrite rules
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Rules"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
  /healthz:
    get:
      operationId: health
      summary: Whether the process is up
      responses:
        "200":
          description: Whether the process is up
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Health"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  /readyz:
    get:
      operationId: readiness
      summary: Whether the instance takes work
      responses:
        "200":
          description: Whether the instance takes work
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Readiness"
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
      security: []
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200":
          description: In Prometheus's text format.
          content:
            text/plain:
              schema:
                type: string
        "429":
          description: The rate limit is reached.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        "503":
          description: The queue is full, the instance is shutting down, or the job store is away.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
          headers:
            retry-after:
              description: Seconds to wait.
              schema:
                type: integer
        4XX:
          description: The request was refused.
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/Problem"
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed when the service has tokens.
  schemas:
    CodeSize:
      type: object
      properties:
        instructions:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: MIR instructions, without debug instructions.
        byUnit:
          type: object
          properties:
            valu:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            salu:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            memory:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            control:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            generic:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            pseudo:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            unknown:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          required:
            - valu
            - salu
            - memory
            - control
            - generic
            - pseudo
            - unknown
        bytes:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: An estimate of the final size, without waits.
        cycles:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: An estimate of the issue cycles if every instruction ran once.
        peakSgprs:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: An estimate of the most SGPRs live at once in any function; 0 for code that is not in SSA form.
        peakVgprs:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
      required:
        - instructions
        - byUnit
        - bytes
        - cycles
        - peakSgprs
        - peakVgprs
    Dag:
      type: object
      properties:
        version:
          type: number
          const: 1
        name:
          type: string
          maxLength: 1000
        callingConvention:
          description: Of the function that wraps the DAG. By default amdgpu_cs.
          type: string
          enum:
            - amdgpu_cs
            - amdgpu_ps
            - amdgpu_vs
            - amdgpu_kernel
            - ccc
        mode:
          description: The floating-point mode. By default denormals are kept, and ieee is off in shaders without _ieee nodes.
          type: object
          properties:
            ieee:
              type: boolean
            dx10Clamp:
              type: boolean
            f32Denormals:
              type: boolean
            f16f64Denormals:
              type: boolean
          additionalProperties: false
        tables:
          description: Constant data for GlobalAddress nodes. Any other symbol is left to the linker.
          type: array
          items:
            type: object
            properties:
              symbol:
                type: string
                minLength: 1
                maxLength: 200
              align:
                description: In bytes. By default 16.
                type: number
                enum:
                  - 1
                  - 2
                  - 4
                  - 8
                  - 16
                  - 32
                  - 64
                  - 128
                  - 256
                  - 512
                  - 1024
                  - 2048
                  - 4096
                  - 8192
                  - 16384
                  - 32768
                  - 65536
              bytes:
                type: string
                format: hex
                pattern: ^[0-9a-fA-F]*$
                description: In hexadecimal, lowest address first.
            required:
              - symbol
              - bytes
            additionalProperties: false
        root:
          type: string
          minLength: 1
          maxLength: 200
        nodes:
          type: array
          items:
            $ref: "#/components/schemas/DagNode"
      required:
        - root
        - nodes
      additionalProperties: false
      description: One basic block as a SelectionDAG.
    DagNode:
      type: object
      properties:
        id:
          type: string
          minLength: 1
          maxLength: 200
        op:
          type: string
          minLength: 1
          maxLength: 200
          description: LLVM's name for the node, such as add, CopyFromReg or fp_class, in any case.
        types:
          maxItems: 8
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
          description: The type of each result, such as i32, v2f32 or ch.
        operands:
          description: Each is "id" or "id:result".
          type: array
          items:
            type: string
            minLength: 1
            maxLength: 200
        flags:
          type: array
          items:
            type: string
            enum:
              - frame-setup
              - frame-destroy
              - nnan
              - ninf
              - nsz
              - arcp
              - contract
              - afn
              - reassoc
              - nuw
              - nsw
              - exact
              - nofpexcept
              - nomerge
              - unpredictable
              - noconvergent
              - nneg
              - disjoint
              - nusw
              - samesign
              - inbounds
        divergent:
          description: The value differs between lanes even if its operands do not.
          type: boolean
        reg:
          description: "For CopyFromReg and CopyToReg: $vgpr0, $sgpr0_sgpr1, or a virtual register such as %3."
          type: string
          minLength: 1
          maxLength: 200
        value:
          description: For Constant and ConstantFP. Integers beyond 2^53 are strings.
          anyOf:
            - type: number
            - type: boolean
            - type: string
              minLength: 1
              maxLength: 200
        bits:
          description: "For ConstantFP, in place of value: the bit pattern."
          anyOf:
            - $ref: "#/components/schemas/Integer"
            - type: string
              pattern: ^0x[\da-f]{1,16}$
        cc:
          description: For setcc and select_cc, such as setult.
          type: string
          minLength: 1
          maxLength: 200
        from:
          description: "For sign_extend_inreg and AssertZext: the narrow type, such as i8."
          type: string
          minLength: 1
          maxLength: 200
        symbol:
          description: "For GlobalAddress: the name of the variable, without the @."
          type: string
          minLength: 1
          maxLength: 200
        offset:
          description: "For GlobalAddress: the bytes to add."
          type: integer
          minimum: -2147483648
          maximum: 2147483647
        memory:
          type: object
          properties:
            addressSpace:
              type: integer
              minimum: 0
              maximum: 9007199254740991
              description: 0 flat, 1 global, 3 LDS, 4 constant.
            align:
              description: In bytes. By default the size of one element.
              type: integer
              exclusiveMinimum: 0
              maximum: 9007199254740991
            type:
              description: The type in memory, where it is narrower than the value.
              type: string
              minLength: 1
              maxLength: 200
            extension:
              type: string
              enum:
                - zext
                - sext
                - anyext
            volatile:
              type: boolean
            invariant:
              type: boolean
          required:
            - addressSpace
          additionalProperties: false
      required:
        - id
        - op
        - types
      additionalProperties: false
    Diagnostic:
      type: object
      properties:
        severity:
          type: string
          enum:
            - note
            - warning
        code:
          type: string
        message:
          type: string
        function:
          type: string
        line:
          description: The line of the input text, from 1.
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        column:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        pointer:
          description: A JSON pointer into the request.
          type: string
      required:
        - severity
        - code
        - message
    FunctionTrace:
      type: object
      properties:
        function:
          type: string
        before:
          type: string
          description: Its blocks as MIR text, without comments and debug instructions.
        steps:
          type: array
          items:
            type: object
            properties:
              pass:
                type: string
                enum:
                  - dag-combine
                  - regbank-combine
                  - isel-offset-fold
                  - isel
                  - thread-jumps
                  - if-convert
                  - cross-lane
                  - simplify
                  - relax-floats
                  - isel-uniform
                  - merge-loads
                  - share
                  - peephole
                  - early-loads
                  - dce
                  - split-blocks
                  - dual-issue
              code:
                type: string
              added:
                type: array
                items:
                  type: object
                  properties:
                    line:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    rule:
                      type: string
                  required:
                    - line
                    - rule
                description: Lines of this step's code, from 1.
              removed:
                type: array
                items:
                  type: object
                  properties:
                    line:
                      type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                    rule:
                      type: string
                  required:
                    - line
                    - rule
                description: Lines of the code before this step.
            required:
              - pass
              - code
              - added
              - removed
      required:
        - function
        - before
        - steps
    Health:
      type: object
      properties:
        status:
          type: string
          const: ok
        version:
          type: string
        build:
          type: string
          description: A hash of all that decides the output.
      required:
        - status
        - version
        - build
    Integer:
      anyOf:
        - type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        - type: string
          pattern: ^-?\d+$
      description: An integer. Beyond 2^53 it is a string of decimal digits.
    Item:
      type: object
      properties:
        id:
          anyOf:
            - type: string
              maxLength: 512
            - type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
          description: The caller's name for the item.
        target:
          description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any case.
          examples:
            - gfx1100
          type: string
          maxLength: 200
        features:
          description: As -mattr, such as "+wavefrontsize64".
          type: string
          maxLength: 4000
        emit:
          description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
          type: string
          enum:
            - mir-text
            - mir
            - dag
        passes:
          description: The passes to run, in order. By default, all. An empty list only applies the llc repairs.
          maxItems: 64
          type: array
          items:
            type: string
            maxLength: 200
        disable:
          description: Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and
            afn each for the rules that take that liberty.
          maxItems: 1000
          type: array
          items:
            type: string
            maxLength: 200
        relaxFloats:
          description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
            flags allow. By default it changes nothing.
          type: boolean
        maxRewrites:
          description: Stop after this many rewrites. Bisecting it finds the one behind a change.
          type: integer
          minimum: 0
          maximum: 9007199254740991
        resume:
          description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
            does neither."
          type: boolean
        beforeMachineCse:
          description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
            relied on.
          type: boolean
        splitBlocks:
          description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
            final code."
          type: boolean
        floatFlagsHold:
          description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
            The plugin sees to that.
          type: boolean
        beforeVopd:
          description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
            changes it. Needs resume to be false.
          type: boolean
        llvm:
          description: The major release of the LLVM that made this MIR and reads the answer. By default the text tells.
          type: integer
          minimum: 1
          maximum: 9007199254740991
        foreignOpcodes:
          description: Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor
            written.
          maxItems: 20000
          type: array
          items:
            type: string
            maxLength: 200
        verify:
          description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
          type: boolean
        remarks:
          description: List each rewrite, and each near miss with what stopped it.
          type: boolean
        trace:
          description: Give the code of each function after each pass that changed it.
          type: boolean
        format:
          description: By default the query's, or else told from the code.
          type: string
          enum:
            - mir-text
            - mir
            - dag
            - dag-text
        code:
          description: As in OptimizeRequest.
      required:
        - code
      additionalProperties: false
      description: One line of a batch or job. The query gives the options that it leaves out.
    Job:
      type: object
      properties:
        id:
          type: string
        state:
          type: string
          enum:
            - running
            - done
            - cancelled
        items:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        succeeded:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        failed:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        error:
          description: Why a running job cannot go on at present, such as a full Redis.
          $ref: "#/components/schemas/Problem"
        createdAt:
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
        expiresAt:
          description: When the job and its results go. Set once it has ended.
          type: string
          format: date-time
          pattern: ^(?:(?:\d\d[2468][048]|\d\d[13579][26]|\d\d0[48]|[02468][048]00|[13579][26]00)-02-29|\d{4}-(?:(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)|(?:02)-(?:0[1-9]|1\d|2[0-8])))T(?:(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z))$
      required:
        - id
        - state
        - items
        - succeeded
        - failed
        - createdAt
    Mir:
      type: object
      properties:
        version:
          type: number
          const: 1
        comments:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        ir:
          description: The embedded LLVM IR module.
          type: string
        functions:
          type: array
          items:
            $ref: "#/components/schemas/MirFunction"
        commentsAfter:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
      required:
        - functions
      additionalProperties: false
      description: A MIR module, structured down to its operands.
    MirBlock:
      type: object
      properties:
        id:
          type: integer
          minimum: 0
          maximum: 9007199254740991
        name:
          type: string
          pattern: ^[\w.$-]+$
        attributes:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        successors:
          description: When absent, llc infers them from the branches.
          type: array
          items:
            type: object
            properties:
              block:
                type: integer
                minimum: 0
                maximum: 9007199254740991
              probability:
                type: string
                pattern: ^[\w.$-]+$
            required:
              - block
            additionalProperties: false
        liveIns:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        comments:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        instructions:
          type: array
          items:
            $ref: "#/components/schemas/MirInstruction"
        commentsAfter:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
      required:
        - id
        - instructions
      additionalProperties: false
    MirFunction:
      type: object
      properties:
        name:
          type: string
          pattern: ^[^\r\n]*$
        comments:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        properties:
          description: The other YAML keys of the function, such as tracksRegLiveness, registers and machineFunctionInfo.
          type: object
          propertyNames:
            type: string
            pattern: ^(?!(name|body)$)[A-Za-z_][\w-]*$
          additionalProperties: {}
        bodyComments:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        blocks:
          type: array
          items:
            $ref: "#/components/schemas/MirBlock"
      required:
        - name
        - blocks
      additionalProperties: false
    MirInstruction:
      type: object
      properties:
        opcode:
          type: string
          pattern: ^\w+$
        flags:
          type: array
          items:
            type: string
            enum:
              - frame-setup
              - frame-destroy
              - nnan
              - ninf
              - nsz
              - arcp
              - contract
              - afn
              - reassoc
              - nuw
              - nsw
              - exact
              - nofpexcept
              - nomerge
              - unpredictable
              - noconvergent
              - nneg
              - disjoint
              - nusw
              - samesign
              - inbounds
        defs:
          description: The registers left of the equals sign.
          type: array
          items:
            $ref: "#/components/schemas/MirOperand"
        operands:
          type: array
          items:
            $ref: "#/components/schemas/MirOperand"
        annotations:
          description: 'Such as "debug-location": "!7".'
          type: object
          propertyNames:
            type: string
            pattern: ^[\w.$-]+$
          additionalProperties:
            type: string
            pattern: ^[^\r\n]*$
        memory:
          type: array
          items:
            $ref: "#/components/schemas/MirMemoryOperand"
        comment:
          type: string
          pattern: ^[^\r\n]*$
        commentsBefore:
          type: array
          items:
            type: string
            pattern: ^[^\r\n]*$
        bundle:
          type: array
          items:
            type: object
            properties:
              opcode:
                type: string
                pattern: ^\w+$
              flags:
                type: array
                items:
                  type: string
                  enum:
                    - frame-setup
                    - frame-destroy
                    - nnan
                    - ninf
                    - nsz
                    - arcp
                    - contract
                    - afn
                    - reassoc
                    - nuw
                    - nsw
                    - exact
                    - nofpexcept
                    - nomerge
                    - unpredictable
                    - noconvergent
                    - nneg
                    - disjoint
                    - nusw
                    - samesign
                    - inbounds
              defs:
                description: The registers left of the equals sign.
                type: array
                items:
                  $ref: "#/components/schemas/MirOperand"
              operands:
                type: array
                items:
                  $ref: "#/components/schemas/MirOperand"
              annotations:
                description: 'Such as "debug-location": "!7".'
                type: object
                propertyNames:
                  type: string
                  pattern: ^[\w.$-]+$
                additionalProperties:
                  type: string
                  pattern: ^[^\r\n]*$
              memory:
                type: array
                items:
                  $ref: "#/components/schemas/MirMemoryOperand"
              comment:
                type: string
                pattern: ^[^\r\n]*$
              commentsBefore:
                type: array
                items:
                  type: string
                  pattern: ^[^\r\n]*$
            required:
              - opcode
            additionalProperties: false
      required:
        - opcode
      additionalProperties: false
    MirMemoryOperand:
      anyOf:
        - type: object
          properties:
            flags:
              type: array
              items:
                type: string
                pattern: ^[^\r\n]*$
            access:
              type: string
              enum:
                - load
                - store
                - load store
            syncScope:
              type: string
              pattern: ^[^\r\n]*$
            orderings:
              type: array
              items:
                type: string
                pattern: ^[\w.$-]+$
            type:
              type: string
              pattern: ^[^\r\n]*$
              description: A generic type such as s32, or unknown-size.
            pointer:
              type: string
              pattern: ^[^\r\n]*$
            offset:
              $ref: "#/components/schemas/Integer"
            align:
              type: integer
              minimum: 0
              maximum: 9007199254740991
            baseAlign:
              type: integer
              minimum: 0
              maximum: 9007199254740991
            metadata:
              type: object
              propertyNames:
                type: string
                pattern: ^[\w.$-]+$
              additionalProperties:
                type: string
                pattern: ^[^\r\n]*$
            addressSpace:
              type: integer
              minimum: 0
              maximum: 9007199254740991
          required:
            - access
            - type
          additionalProperties: false
        - type: string
          pattern: ^[^\r\n]*$
      description: A memory operand; one in an unusual spelling stays as its text.
    MirOperand:
      anyOf:
        - oneOf:
            - type: object
              properties:
                kind:
                  type: string
                  const: register
                name:
                  type: string
                  pattern: ^[%$][\w$-]+$
                subregister:
                  type: string
                  pattern: ^[\w.$-]+$
                class:
                  description: The register class, or the bank of a generic register.
                  type: string
                  pattern: ^[\w.$-]+$
                type:
                  description: The generic type, such as s32.
                  type: string
                  pattern: ^[^\r\n]*$
                tiedTo:
                  type: integer
                  minimum: 0
                  maximum: 9007199254740991
                flags:
                  type: array
                  items:
                    type: string
                    enum:
                      - implicit
                      - def
                      - internal
                      - dead
                      - killed
                      - undef
                      - early-clobber
                      - renamable
                      - debug-use
                      - implicit-def
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: immediate
                value:
                  $ref: "#/components/schemas/Integer"
                comment:
                  type: string
                  pattern: ^[^\r\n]*$
              required:
                - kind
                - value
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: block
                block:
                  type: integer
                  minimum: 0
                  maximum: 9007199254740991
                name:
                  type: string
                  pattern: ^[\w.$-]+$
              required:
                - kind
                - block
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: subregister
                name:
                  type: string
                  pattern: ^[\w.$-]+$
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: stack
                index:
                  type: integer
                  minimum: 0
                  maximum: 9007199254740991
                fixed:
                  type: boolean
                name:
                  type: string
                  pattern: ^[\w.$-]+$
              required:
                - kind
                - index
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: global
                name:
                  type: string
                  pattern: ^[^\r\n]*$
                offset:
                  $ref: "#/components/schemas/Integer"
                targetFlags:
                  type: array
                  items:
                    type: string
                    pattern: ^[\w.$-]+$
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: external
                name:
                  type: string
                  pattern: ^[^\r\n]*$
                offset:
                  $ref: "#/components/schemas/Integer"
                targetFlags:
                  type: array
                  items:
                    type: string
                    pattern: ^[\w.$-]+$
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: intrinsic
                name:
                  type: string
                  pattern: ^[^\r\n]*$
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: predicate
                type:
                  type: string
                  enum:
                    - int
                    - float
                name:
                  type: string
                  pattern: ^[\w.$-]+$
              required:
                - kind
                - type
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: integer
                type:
                  type: string
                  pattern: ^[\w.$-]+$
                value:
                  anyOf:
                    - $ref: "#/components/schemas/Integer"
                    - type: boolean
              required:
                - kind
                - type
                - value
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: float
                type:
                  type: string
                  pattern: ^[\w.$-]+$
                value:
                  type: string
                  pattern: ^[^\r\n]*$
                  description: "As LLVM writes it: 1.0e+00 or 0x3FB99999A0000000."
              required:
                - kind
                - type
                - value
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: metadata
                text:
                  type: string
                  pattern: ^[^\r\n]*$
              required:
                - kind
                - text
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: registerMask
                name:
                  type: string
                  pattern: ^[^\r\n]*$
              required:
                - kind
                - name
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: shuffleMask
                elements:
                  type: array
                  items:
                    anyOf:
                      - type: integer
                        minimum: -9007199254740991
                        maximum: 9007199254740991
                      - type: "null"
              required:
                - kind
                - elements
              additionalProperties: false
            - type: object
              properties:
                kind:
                  type: string
                  const: other
                text:
                  type: string
                  pattern: ^[^\r\n]*$
              required:
                - kind
                - text
              additionalProperties: false
        - type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        - type: string
          pattern: ^[^\r\n]*$
      description: Answers use the typed form. By hand, a number or the operand's MIR text ("%0:vgpr_32") will do.
    OptimizeRequest:
      oneOf:
        - type: object
          properties:
            target:
              description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any
                case.
              examples:
                - gfx1100
              type: string
              maxLength: 200
            features:
              description: As -mattr, such as "+wavefrontsize64".
              type: string
              maxLength: 4000
            emit:
              description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
              type: string
              enum:
                - mir-text
                - mir
                - dag
            passes:
              description: The passes to run, in order. By default, all. An empty list only applies the llc repairs.
              maxItems: 64
              type: array
              items:
                type: string
                maxLength: 200
            disable:
              description: Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and
                afn each for the rules that take that liberty.
              maxItems: 1000
              type: array
              items:
                type: string
                maxLength: 200
            relaxFloats:
              description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
                flags allow. By default it changes nothing.
              type: boolean
            maxRewrites:
              description: Stop after this many rewrites. Bisecting it finds the one behind a change.
              type: integer
              minimum: 0
              maximum: 9007199254740991
            resume:
              description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
                does neither."
              type: boolean
            beforeMachineCse:
              description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
                relied on.
              type: boolean
            splitBlocks:
              description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
                final code."
              type: boolean
            floatFlagsHold:
              description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
                The plugin sees to that.
              type: boolean
            beforeVopd:
              description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
                changes it. Needs resume to be false.
              type: boolean
            llvm:
              description: The major release of the LLVM that made this MIR and reads the answer. By default the text tells.
              type: integer
              minimum: 1
              maximum: 9007199254740991
            foreignOpcodes:
              description: Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor
                written.
              maxItems: 20000
              type: array
              items:
                type: string
                maxLength: 200
            verify:
              description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
              type: boolean
            remarks:
              description: List each rewrite, and each near miss with what stopped it.
              type: boolean
            trace:
              description: Give the code of each function after each pass that changed it.
              type: boolean
            format:
              type: string
              const: mir-text
            code:
              type: string
              description: MIR as llc writes it.
          required:
            - format
            - code
          additionalProperties: false
        - type: object
          properties:
            target:
              description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any
                case.
              examples:
                - gfx1100
              type: string
              maxLength: 200
            features:
              description: As -mattr, such as "+wavefrontsize64".
              type: string
              maxLength: 4000
            emit:
              description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
              type: string
              enum:
                - mir-text
                - mir
                - dag
            passes:
              description: The passes to run, in order. By default, all. An empty list only applies the llc repairs.
              maxItems: 64
              type: array
              items:
                type: string
                maxLength: 200
            disable:
              description: Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and
                afn each for the rules that take that liberty.
              maxItems: 1000
              type: array
              items:
                type: string
                maxLength: 200
            relaxFloats:
              description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
                flags allow. By default it changes nothing.
              type: boolean
            maxRewrites:
              description: Stop after this many rewrites. Bisecting it finds the one behind a change.
              type: integer
              minimum: 0
              maximum: 9007199254740991
            resume:
              description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
                does neither."
              type: boolean
            beforeMachineCse:
              description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
                relied on.
              type: boolean
            splitBlocks:
              description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
                final code."
              type: boolean
            floatFlagsHold:
              description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
                The plugin sees to that.
              type: boolean
            beforeVopd:
              description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
                changes it. Needs resume to be false.
              type: boolean
            llvm:
              description: The major release of the LLVM that made this MIR and reads the answer. By default the text tells.
              type: integer
              minimum: 1
              maximum: 9007199254740991
            foreignOpcodes:
              description: Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor
                written.
              maxItems: 20000
              type: array
              items:
                type: string
                maxLength: 200
            verify:
              description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
              type: boolean
            remarks:
              description: List each rewrite, and each near miss with what stopped it.
              type: boolean
            trace:
              description: Give the code of each function after each pass that changed it.
              type: boolean
            format:
              type: string
              const: mir
            code:
              $ref: "#/components/schemas/Mir"
          required:
            - format
            - code
          additionalProperties: false
        - type: object
          properties:
            target:
              description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any
                case.
              examples:
                - gfx1100
              type: string
              maxLength: 200
            features:
              description: As -mattr, such as "+wavefrontsize64".
              type: string
              maxLength: 4000
            emit:
              description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
              type: string
              enum:
                - mir-text
                - mir
                - dag
            passes:
              description: The passes to run, in order. By default, all. An empty list only applies the llc repairs.
              maxItems: 64
              type: array
              items:
                type: string
                maxLength: 200
            disable:
              description: Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and
                afn each for the rules that take that liberty.
              maxItems: 1000
              type: array
              items:
                type: string
                maxLength: 200
            relaxFloats:
              description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
                flags allow. By default it changes nothing.
              type: boolean
            maxRewrites:
              description: Stop after this many rewrites. Bisecting it finds the one behind a change.
              type: integer
              minimum: 0
              maximum: 9007199254740991
            resume:
              description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
                does neither."
              type: boolean
            beforeMachineCse:
              description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
                relied on.
              type: boolean
            splitBlocks:
              description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
                final code."
              type: boolean
            floatFlagsHold:
              description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
                The plugin sees to that.
              type: boolean
            beforeVopd:
              description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
                changes it. Needs resume to be false.
              type: boolean
            llvm:
              description: The major release of the LLVM that made this MIR and reads the answer. By default the text tells.
              type: integer
              minimum: 1
              maximum: 9007199254740991
            foreignOpcodes:
              description: Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor
                written.
              maxItems: 20000
              type: array
              items:
                type: string
                maxLength: 200
            verify:
              description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
              type: boolean
            remarks:
              description: List each rewrite, and each near miss with what stopped it.
              type: boolean
            trace:
              description: Give the code of each function after each pass that changed it.
              type: boolean
            format:
              type: string
              const: dag
            code:
              $ref: "#/components/schemas/Dag"
          required:
            - format
            - code
          additionalProperties: false
        - type: object
          properties:
            target:
              description: An -mcpu name, alias or target id, in any case. Optional when the MIR names its CPU, which wins in any
                case.
              examples:
                - gfx1100
              type: string
              maxLength: 200
            features:
              description: As -mattr, such as "+wavefrontsize64".
              type: string
              maxLength: 4000
            emit:
              description: The format of the answer. By default that of the input, and mir for a DAG. dag stops before selection.
              type: string
              enum:
                - mir-text
                - mir
                - dag
            passes:
              description: The passes to run, in order. By default, all. An empty list only applies the llc repairs.
              maxItems: 64
              type: array
              items:
                type: string
                maxLength: 200
            disable:
              description: Rules that must not fire, by their names in /v1/rules. A pass stands for its rules, and contract, nsz and
                afn each for the rules that take that liberty.
              maxItems: 1000
              type: array
              items:
                type: string
                maxLength: 200
            relaxFloats:
              description: Lets the pass relax-floats change the last bits of a float, as far as the code's own contract, nsz and afn
                flags allow. By default it changes nothing.
              type: boolean
            maxRewrites:
              description: Stop after this many rewrites. Bisecting it finds the one behind a change.
              type: integer
              minimum: 0
              maximum: 9007199254740991
            resume:
              description: "By default the answer is for a resumed llc: it is repaired for that, or refused with cannot-resume. False
                does neither."
              type: boolean
            beforeMachineCse:
              description: Says that LLVM's MachineCSE has not run on this selected MIR, so that its wrap and fast-math flags may be
                relied on.
              type: boolean
            splitBlocks:
              description: "Has llc schedule long loops in pieces. That can end spills and serial loads, or cost a wave: compare the
                final code."
              type: boolean
            floatFlagsHold:
              description: Says that the flags contract, nsz and afn in this selected MIR may be relied on, though MachineCSE has run.
                The plugin sees to that.
              type: boolean
            beforeVopd:
              description: Says that this MIR is allocated, and that LLVM's gcn-create-vopd runs on it next. Only the pass dual-issue
                changes it. Needs resume to be false.
              type: boolean
            llvm:
              description: The major release of the LLVM that made this MIR and reads the answer. By default the text tells.
              type: integer
              minimum: 1
              maximum: 9007199254740991
            foreignOpcodes:
              description: Opcodes that this LLVM lacks, or has with other operands than gcnopt's tables. They are neither touched nor
                written.
              maxItems: 20000
              type: array
              items:
                type: string
                maxLength: 200
            verify:
              description: Run each changed function before and after in the interpreter. One that differs comes back unoptimized.
              type: boolean
            remarks:
              description: List each rewrite, and each near miss with what stopped it.
              type: boolean
            trace:
              description: Give the code of each function after each pass that changed it.
              type: boolean
            format:
              type: string
              const: dag-text
            code:
              type: string
              description: LLVM's SelectionDAG dump.
          required:
            - format
            - code
          additionalProperties: false
    OptimizeResult:
      oneOf:
        - type: object
          properties:
            format:
              type: string
              const: mir-text
            code:
              type: string
            verification:
              type: array
              items:
                $ref: "#/components/schemas/Verification"
            stats:
              $ref: "#/components/schemas/Statistics"
            diagnostics:
              type: array
              items:
                $ref: "#/components/schemas/Diagnostic"
            remarks:
              type: array
              items:
                $ref: "#/components/schemas/Remark"
            trace:
              type: array
              items:
                $ref: "#/components/schemas/FunctionTrace"
          required:
            - format
            - code
            - stats
            - diagnostics
        - type: object
          properties:
            format:
              type: string
              const: mir
            code:
              $ref: "#/components/schemas/Mir"
            verification:
              type: array
              items:
                $ref: "#/components/schemas/Verification"
            stats:
              $ref: "#/components/schemas/Statistics"
            diagnostics:
              type: array
              items:
                $ref: "#/components/schemas/Diagnostic"
            remarks:
              type: array
              items:
                $ref: "#/components/schemas/Remark"
            trace:
              type: array
              items:
                $ref: "#/components/schemas/FunctionTrace"
          required:
            - format
            - code
            - stats
            - diagnostics
        - type: object
          properties:
            format:
              type: string
              const: dag
            code:
              $ref: "#/components/schemas/Dag"
            verification:
              type: array
              items:
                $ref: "#/components/schemas/Verification"
            stats:
              $ref: "#/components/schemas/Statistics"
            diagnostics:
              type: array
              items:
                $ref: "#/components/schemas/Diagnostic"
            remarks:
              type: array
              items:
                $ref: "#/components/schemas/Remark"
            trace:
              type: array
              items:
                $ref: "#/components/schemas/FunctionTrace"
          required:
            - format
            - code
            - stats
            - diagnostics
    Passes:
      type: object
      properties:
        passes:
          type: array
          items:
            type: object
            properties:
              name:
                type: string
                enum:
                  - dag-combine
                  - regbank-combine
                  - isel-offset-fold
                  - isel
                  - thread-jumps
                  - if-convert
                  - cross-lane
                  - simplify
                  - relax-floats
                  - isel-uniform
                  - merge-loads
                  - share
                  - peephole
                  - early-loads
                  - dce
                  - split-blocks
                  - dual-issue
              summary:
                type: string
              rules:
                type: array
                items:
                  type: string
            required:
              - name
              - summary
              - rules
      required:
        - passes
      description: In the default order.
    Problem:
      type: object
      properties:
        title:
          type: string
        status:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        code:
          type: string
          enum:
            - invalid-json
            - invalid-request
            - invalid-encoding
            - invalid-mir
            - invalid-dag
            - not-mir
            - undefined-register
            - unsupported-node
            - missing-target
            - unknown-target
            - unknown-feature
            - unknown-pass
            - unknown-rule
            - too-large
            - cannot-resume
            - bad-request
            - unsupported-encoding
            - unauthorized
            - not-found
            - method-not-allowed
            - rate-limited
            - overloaded
            - shutting-down
            - deadline-exceeded
            - out-of-memory
            - jobs-disabled
            - jobs-unavailable
            - idempotency-conflict
            - unsupported-job-format
            - killed-workers
            - internal-error
          description: Stable; later releases may add codes.
        detail:
          type: string
          description: The cause, and what to do about it.
        line:
          description: The line of the input text, from 1.
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        column:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        pointer:
          description: A JSON pointer into the request.
          type: string
      required:
        - title
        - status
        - code
        - detail
    Readiness:
      type: object
      properties:
        status:
          type: string
          const: ready
        jobs:
          type: string
          enum:
            - off
            - up
            - down
          description: Whether Redis can be reached, and takes more data.
      required:
        - status
        - jobs
    Remark:
      type: object
      properties:
        kind:
          type: string
          enum:
            - passed
            - missed
        pass:
          type: string
          enum:
            - dag-combine
            - regbank-combine
            - isel-offset-fold
            - isel
            - thread-jumps
            - if-convert
            - cross-lane
            - simplify
            - relax-floats
            - isel-uniform
            - merge-loads
            - share
            - peephole
            - early-loads
            - dce
            - split-blocks
            - dual-issue
        rule:
          type: string
        function:
          type: string
        message:
          type: string
          description: Why the rule holds, or what stopped it.
        line:
          description: The line of the input text, from 1.
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        column:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        pointer:
          description: A JSON pointer into the request.
          type: string
      required:
        - kind
        - pass
        - rule
        - function
        - message
    ResultLine:
      oneOf:
        - type: object
          properties:
            type:
              type: string
              const: result
            id:
              anyOf:
                - anyOf:
                    - type: string
                      maxLength: 512
                    - type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  description: The caller's name for the item.
                - type: "null"
            line:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
              description: The line of the request that held the item, from 1.
            cache:
              type: string
              enum:
                - hit
                - miss
                - bypass
            result:
              $ref: "#/components/schemas/OptimizeResult"
          required:
            - type
            - id
            - line
            - cache
            - result
        - type: object
          properties:
            type:
              type: string
              const: error
            id:
              anyOf:
                - anyOf:
                    - type: string
                      maxLength: 512
                    - type: integer
                      minimum: -9007199254740991
                      maximum: 9007199254740991
                  description: The caller's name for the item.
                - type: "null"
            line:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
              description: The line of the request that held the item, from 1.
            error:
              $ref: "#/components/schemas/Problem"
          required:
            - type
            - id
            - line
            - error
        - type: object
          properties:
            type:
              type: string
              const: summary
            complete:
              type: boolean
              description: Whether every item has its result.
            error:
              description: What cut the stream short.
              $ref: "#/components/schemas/Problem"
            succeeded:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            failed:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            stats:
              $ref: "#/components/schemas/Statistics"
          required:
            - type
            - complete
            - succeeded
            - failed
            - stats
      description: One line for each item, in the order that they end; then the summary.
    Rules:
      type: object
      properties:
        rules:
          type: array
          items:
            type: object
            properties:
              name:
                type: string
              pass:
                type: string
                enum:
                  - dag-combine
                  - regbank-combine
                  - isel-offset-fold
                  - isel
                  - thread-jumps
                  - if-convert
                  - cross-lane
                  - simplify
                  - relax-floats
                  - isel-uniform
                  - merge-loads
                  - share
                  - peephole
                  - early-loads
                  - dce
                  - split-blocks
                  - dual-issue
              why:
                type: string
              kind:
                type: string
                enum:
                  - pattern
                  - procedure
              proof:
                type: string
                enum:
                  - proved
                  - tested only
                description: Proved with an SMT solver, or only run in the interpreter.
              liberty:
                description: The flag in the code under which it may change a float result.
                type: string
                enum:
                  - contract
                  - nsz
                  - afn
              from:
                type: string
              to:
                type: string
              when:
                type: array
                items:
                  type: string
            required:
              - name
              - pass
              - why
              - kind
              - proof
      required:
        - rules
    Statistics:
      type: object
      properties:
        functions:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        before:
          $ref: "#/components/schemas/CodeSize"
        after:
          $ref: "#/components/schemas/CodeSize"
        passes:
          type: array
          items:
            type: object
            properties:
              name:
                type: string
                enum:
                  - dag-combine
                  - regbank-combine
                  - isel-offset-fold
                  - isel
                  - thread-jumps
                  - if-convert
                  - cross-lane
                  - simplify
                  - relax-floats
                  - isel-uniform
                  - merge-loads
                  - share
                  - peephole
                  - early-loads
                  - dce
                  - split-blocks
                  - dual-issue
              rewrites:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              rules:
                type: object
                propertyNames:
                  type: string
                additionalProperties:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                description: How often each rule fired.
              instructionsBefore:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              instructionsAfter:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              timeMs:
                type: number
            required:
              - name
              - rewrites
              - rules
              - instructionsBefore
              - instructionsAfter
              - timeMs
      required:
        - functions
        - before
        - after
        - passes
    Targets:
      type: object
      properties:
        llvm:
          type: string
          description: The LLVM release that the tables come from.
        targets:
          type: array
          items:
            type: object
            properties:
              name:
                type: string
              aliases:
                type: array
                items:
                  type: string
              generation:
                type: integer
                minimum: -9007199254740991
                maximum: 9007199254740991
              waveSizes:
                type: array
                items:
                  type: integer
                  minimum: -9007199254740991
                  maximum: 9007199254740991
                description: The default comes first.
              globalOffsets:
                type: object
                properties:
                  min:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                  max:
                    type: integer
                    minimum: -9007199254740991
                    maximum: 9007199254740991
                required:
                  - min
                  - max
              features:
                type: array
                items:
                  type: string
            required:
              - name
              - aliases
              - generation
              - waveSizes
              - globalOffsets
              - features
      required:
        - llvm
        - targets
    Verification:
      type: object
      properties:
        function:
          type: string
        verdict:
          type: string
          enum:
            - equal
            - different
            - inconclusive
        reason:
          description: What differed, or why no trial counted.
          type: string
        inputs:
          description: The inputs on which the versions differ.
          type: object
          properties:
            trial:
              type: integer
              minimum: -9007199254740991
              maximum: 9007199254740991
            exec:
              type: string
            registers:
              type: object
              propertyNames:
                type: string
              additionalProperties:
                type: array
                items:
                  type: string
              description: One word for an SGPR, and one for each lane of a VGPR.
            memory:
              type: object
              propertyNames:
                type: string
              additionalProperties:
                type: string
              description: The first words that were read.
          required:
            - trial
            - exec
            - registers
            - memory
        trials:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
        rewritten:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: The instructions that only one version has.
        executed:
          type: integer
          minimum: -9007199254740991
          maximum: 9007199254740991
          description: How many of those ran.
      required:
        - function
        - verdict
        - trials
        - rewritten
        - executed
