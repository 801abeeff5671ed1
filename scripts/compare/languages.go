package main

import (
	"fmt"

	"github.com/reasoning/reasoning/eval"
)

// languagesSet has computable questions that are not in English. They are model-written, and nothing was fitted on them.
func languagesSet() (set, error) {
	var questions []eval.Question
	for i, q := range [][2]string{
		{"Multipliziere 6817 mit 4093.", "27901981"},
		{"Wie viele Tage vergehen vom 17. Juni 1996 bis zum 2. Februar 2021?", "8996"},
		{"Combien de fois trouve-t-on la lettre e dans le mot « enchevetrement » ?", "5"},
		{"Quelle est la somme des chiffres de 3 puissance 25 ?", "63"},
		{"¿Cuál es el resto de dividir 73529184 entre 619?", "31"},
		{"Invierte el orden de las letras de la palabra \"ferrocarril\".", "lirracorref"},
		{"Qual é o produto de 3719 por 8264?", "30733816"},
		{"Quanti numeri primi ci sono tra 500 e 900?", "59"},
		{"Чему равна сумма чисел 48213, 9977, 35108, 6642 и 71005?", "170945"},
		{"Сколько единиц в двоичной записи числа 1234567?", "11"},
		{"求 5291 与 7438 的乘积。", "39354458"},
		{"98765 を 43 で割った余りはいくつですか？", "37"},
	} {
		questions = append(questions, eval.Question{ID: fmt.Sprint("language", i+1), Text: q[0], Answer: q[1]})
	}
	return set{name: "languages", questions: questions, strategies: []string{"bare", "auto"}, grade: gradeLeniently}, nil
}
