FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv && python -m venv --without-pip /opt/pataka
ENV VIRTUAL_ENV=/opt/pataka UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
# As a constraint, the lock fixes every version without bringing in the development tools.
RUN uv pip install --requirements pyproject.toml --extra s3 --constraints requirements.lock
COPY . .
RUN uv pip install --no-deps .
RUN PATAKA_WEIGHTS=/opt/weights /opt/pataka/bin/pataka fetch_weights && chmod -R a+rX /opt/weights

FROM python:3.15-slim
RUN useradd --uid 1000 --create-home pataka && install -d -o pataka -g pataka -m 700 /data
COPY --from=build /opt/pataka /opt/pataka
COPY --from=build /opt/weights /opt/weights
ENV PATH=/opt/pataka/bin:$PATH PATAKA_DATA=/data PATAKA_WEIGHTS=/opt/weights NUMBA_CACHE_DIR=/data/compiled
USER pataka
WORKDIR /home/pataka
VOLUME /data
EXPOSE 8000
CMD ["pataka", "serve", "--host", "0.0.0.0"]
