# Compiles each .ll file in this folder to an object for the GPU, with gcnopt inside llc's pipeline.
#
#   make -j8 CPU=gfx1100                                 optimizes on this machine
#   make -j8 CPU=gfx1100 SERVER=http://127.0.0.1:8080    optimizes on a service; its token is read from GCNOPT_TOKEN
#
# Where gcnopt loses or the service is away, a kernel keeps plain llc's code, so the build goes on.

CPU ?= gfx1100
GCNOPT ?= gcnopt
BUILD ?= build/$(CPU)
SERVER := $(or $(SERVER),$(GCNOPT_SERVER))

# In the environment, a password in the URL stays out of the build's log.
export GCNOPT_SERVER := $(SERVER)

OBJECTS := $(patsubst %.ll,$(BUILD)/%.o,$(wildcard *.ll))

.PHONY: all
.DELETE_ON_ERROR:

all: $(OBJECTS)

$(BUILD)/%.o: %.ll
	$(GCNOPT) compile $< --target $(CPU) -o $@
