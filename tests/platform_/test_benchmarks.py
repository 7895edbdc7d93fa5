from benchmarks.interfaces import api, commands, library


def test_every_command_library_function_and_api_operation_has_a_benchmark(client):
    schema = client.get("/api/v1/openapi.json").json()
    assert [*commands.untimed(), *library.untimed(), *api.untimed(schema)] == []
