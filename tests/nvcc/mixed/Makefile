# Names the toolkit and the host compiler by their whole paths, and links with the host compiler.
CUDA := /usr/local/cuda
HOST := $(shell PATH=/usr/bin:/bin command -v g++)
FLAGS := -Iinclude -I$(CUDA)/include -MMD -MP

app: main.o count.o launch.o device_link.o libscale.a plain.o operators.o unported.o
	$(HOST) -o $@ $^ -L$(CUDA)/lib64 -lcudart -fopenmp

device_link.o: launch.o libscale.a
	$(CUDA)/bin/nvcc -dlink launch.o -L. -lscale -o $@

libscale.a: scale.o
	nvcc -lib $< -o $@

%.o: src/%.cu
	$(CUDA)/bin/nvcc $(FLAGS) --options-file options.txt -dc $<

%.o: src/%.cpp
	$(HOST) $(FLAGS) -Wall -Werror -c $<

%.o: src/%.c
	gcc $(FLAGS) -c $<

# As a compiler does that `crosswarp env` cannot reach.
unported.o: src/unported.cpp
	CROSSWARP_REDIRECT_PROGRAMS= env $(HOST) -Iinclude -I$(CUDA_HOME)/include -c $<

-include *.d
